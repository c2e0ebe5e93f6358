"""Find topics in unlabelled text, and give each document the same topic ever after.

`sample` draws documents, `terms` cuts them into terms, and `clusters` groups them by genre and then by
subject, with latent semantic analysis and k-means. `fit` trains a linear classifier on those groups, and only
that labels documents. A fit depends on the files and on the libraries' versions, so `storage` keeps the first
one. Nothing is downloaded and there is no list of stop words, so any language works.
"""

from mixkit.corpus.topics.model import MOST_TOPICS, Topic, TopicModel
from mixkit.corpus.topics.storage import topic_model

__all__ = ["MOST_TOPICS", "Topic", "TopicModel", "topic_model"]
