"""List objects in buckets, on the Hugging Face Hub and on web servers, and keep copies of them on disk."""

from mixkit.remote.objects import Changed, RemoteObject
from mixkit.remote.services import Services
from mixkit.remote.store import Entry, NotFetched, Store, StoredEntry

__all__ = ["Changed", "Entry", "NotFetched", "RemoteObject", "Services", "Store", "StoredEntry"]
