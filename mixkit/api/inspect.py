"""Report what each domain holds, and how it is read."""

from mixkit.config import Project
from mixkit.corpus import DomainSummary, list_domains, size_domains, summarize
from mixkit.runtime import Runtime, using


def inspect_domains(
    project: Project, *, exact: bool = False, runtime: Runtime | None = None
) -> dict[str, DomainSummary]:
    """Summarise each domain. Large ones get estimated sizes, unless `exact` has every file read."""
    with using(runtime) as runtime:
        listings = list_domains(project.domains, project.trainer, runtime)
        sizes = size_domains(listings, runtime, exact)
    return {name: summarize(listing, sizes[name]) for name, listing in listings.items()}
