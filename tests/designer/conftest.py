import pytest

from planbus.pack.loading import load_pack
from planbus.testing import ModelServer
from tests.console.browsing import browser as browser
from tests.console.browsing import visit
from tests.designer.support import SECRETS, answer, shop_server, write_pack
from tests.gateway.support import gateway_thread


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """It has `shop`, `models`, `file` (the pack's own) and `editor` (a token)."""
    folder = tmp_path_factory.mktemp("designer")
    with pytest.MonkeyPatch.context() as patch, shop_server() as shop, ModelServer(answer) as models:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        with gateway_thread(write_pack(folder / "shop", shop.url, models.url), data=folder / "data") as served:
            served.shop, served.models, served.file = shop, models, folder / "shop/pack.yaml"
            served.editor = served.call(served.token("editor", name="Mei"))
            yield served


@pytest.fixture(scope="module")
def tab(served, browser):
    with visit(browser, served.url, served.editor) as page:
        yield page


@pytest.fixture
def page(served, tab):
    """Each test starts from the operator's own revision, with no draft."""
    text = served.file.read_text()
    yield tab
    tab.goto("about:blank")
    served.file.write_text(text)
    served.call(served.space.apply([load_pack(served.file).pack]))
    studio = served.site.kept["studio"]
    served.call(studio.discard("shop", served.call(studio.draft("shop")).version))
