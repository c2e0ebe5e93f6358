import pytest

from fault_injections.scene import DomainRecipe, Recipe, build_scene

SMALL = (DomainRecipe(".txt"), DomainRecipe(".jsonl"))


@pytest.fixture
def build(tmp_path, runtime):
    """Build a project with an arm of two domains."""
    return lambda **recipe: build_scene(
        tmp_path / "checkout", Recipe(**{"domains": SMALL, **recipe}), runtime
    )


@pytest.fixture
def scene(build):
    return build()
