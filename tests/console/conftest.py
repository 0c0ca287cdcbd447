import pytest

from tests.console.browsing import browser as browser
from tests.console.browsing import visit
from tests.console.shop import open_shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with open_shop(tmp_path_factory.mktemp("shop")) as served:
        yield served


@pytest.fixture(scope="module")
def page(shop, browser):
    """One for a file's tests, since a new one costs more than most of them."""
    with visit(browser, shop.url, shop.admin) as page:
        yield page
