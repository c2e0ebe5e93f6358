"""Find topics in unlabelled text, and give each document the same topic ever after."""

from mixkit.corpus.topics.model import MOST_TOPICS, Topic, TopicModel
from mixkit.corpus.topics.storage import topic_model

__all__ = ["MOST_TOPICS", "Topic", "TopicModel", "topic_model"]
