import os
import shutil
import tempfile

import pytest
from hub_stand_in import OWNERS_TOKEN, Hub
from hypothesis import settings

# The Hub's clients read these when they are imported. No test can reach the real Hub.
HUB, HUB_HOME = Hub(), tempfile.TemporaryDirectory()
os.environ.update(
    HF_ENDPOINT=HUB.url,
    HF_HOME=HUB_HOME.name,
    HF_TOKEN=OWNERS_TOKEN,
    HF_HUB_DISABLE_XET="0",
    HF_XET_CLIENT_RETRY_BASE_DELAY="2ms",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    GRADIO_ANALYTICS_ENABLED="False",
)
for name in [name for name in os.environ if name.startswith("WOODSEG_")]:
    del os.environ[name]
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def hub():
    yield HUB
    HUB.behave()


@pytest.fixture(scope="session")
def disc():
    """A clear simulated pine disc, with the simulator's own rings."""
    from samples import true_rings

    return true_rings()


@pytest.fixture(scope="session")
def rings(disc):
    import woodseg

    return woodseg.find_rings(disc.image, mm_per_px=0.5, last_year=2020)


@pytest.fixture(scope="session")
def disc_file(disc, tmp_path_factory):
    from samples import save

    return save(tmp_path_factory.mktemp("disc") / "disc.png", disc.image.pixels)


@pytest.fixture(scope="session")
def section():
    from samples import SECTION_SEED

    from woodseg.datasets.simulated import cell_row

    return cell_row(SECTION_SEED, 448, "diffuse-porous")


@pytest.fixture(scope="session")
def cells(section):
    import woodseg

    return woodseg.find_cells(section.image, um_per_px=2)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
