"""The inventory's page, in real Chromium."""

import shutil

import pytest
from browser import chromium, resize
from sandbox import DOCTOR, REPOSITORY, backend_block, write
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def show(box, browser):
    """Opens the page of the working folder. The browser must have nothing to complain of."""

    def show(*arguments):
        page = box.base / "estate.html"
        page.write_text(box.run(DOCTOR, "inventory", "--format", "html", *arguments).stdout)
        resize(browser, 1200, 900)
        browser.get(page.as_uri())

    yield show
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def estate(box, show):
    shutil.copytree(REPOSITORY / "testdata/estate", box.work, dirs_exist_ok=True)
    show("--target", "1.15")


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def roots(browser):
    return texts(browser, "#rows summary")


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def tab_to(browser, selector):
    wanted = find(browser, selector)
    for _ in range(50):
        press(browser, Keys.TAB)
        if browser.switch_to.active_element == wanted:
            return
    pytest.fail(f"the Tab key does not reach {selector}")


def opened(browser):
    return WebDriverWait(browser, 30).until(lambda _: find(browser, "#rows details[open] ul")).text


def test_the_page_shows_the_move_and_puts_the_worst_root_first(browser, estate):
    assert texts(browser, ".legend button") == ["1 done", "1 ready", "1 repairable", "0 blocked", "1 not checked"]
    assert roots(browser) == ["billing", "shop", "search", "network"]
    assert texts(browser, "#rows td > .status") == ["repairable", "not checked", "ready", "done"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("SEARCH", ["search"]),
        ("removed-syntax", ["billing"]),
        ("1.5.7 sqs/aws", ["shop"]),
        ("absent", []),
    ],
)
def test_the_filter_takes_a_folder_a_rule_or_a_version(browser, estate, words, expected):
    find(browser, "#filter").send_keys(words)
    assert roots(browser) == expected
    assert find(browser, "#count").text == f"{len(expected)} of 4 roots"


def test_a_bar_and_a_status_limit_the_table_together(browser, estate):
    find(browser, '[aria-label="Terraform: 1.5.7, 2 roots"]').click()
    assert roots(browser) == ["shop", "search"]

    Select(find(browser, "#status")).select_by_visible_text("ready")
    assert roots(browser) == ["search"]

    Select(find(browser, "#status")).select_by_visible_text("Any")
    find(browser, "#chosen").click()
    assert len(roots(browser)) == 4


def test_a_heading_sorts_both_ways_and_versions_sort_as_numbers(browser, estate):
    heading = find(browser, '[data-sort="path"]')
    heading.click()
    assert roots(browser) == ["billing", "network", "search", "shop"]
    heading.click()
    assert roots(browser) == ["shop", "search", "network", "billing"]
    assert texts(browser, '[aria-sort="descending"]') == ["Root"]

    find(browser, '[data-sort="tool"]').click()
    assert roots(browser).index("search") < roots(browser).index("network")
    find(browser, '[data-sort="errors"]').click()
    assert roots(browser)[0] == "billing"


def test_the_keyboard_alone_chooses_sorts_and_opens(browser, estate):
    tab_to(browser, '[aria-label="s3: DynamoDB, 3 roots"]')
    press(browser, Keys.ENTER)
    tab_to(browser, '[data-sort="path"]')
    press(browser, Keys.SPACE)
    assert roots(browser) == ["billing", "search", "shop"]

    tab_to(browser, "#rows summary")
    press(browser, Keys.ENTER)
    assert "error removed-syntax: the map() function was removed in Terraform 0.15\nmain.tf:2:10" in opened(browser)


def test_a_narrow_window_needs_no_scrolling_sideways(box, browser, show):
    call = f'module "a" {{\n  source = "git::https://git.test/{"m" * 150}.git?ref={"r" * 80}"\n}}\n'
    write(box.work / ("a" * 200), {"main.tf": backend_block("s3") + call + "locals {\n  a = list(1)\n}\n"})
    show("--target", "1.15")
    resize(browser, 320, 640)

    find(browser, "#rows summary").click()
    assert "removed-syntax" in opened(browser)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 320
    assert find(browser, '[data-sort="errors"]').is_displayed()


def test_a_hostile_name_stays_text(box, browser, show):
    names = [
        "<img src=x onerror=\"document.title='ran'\">",
        "</script><script>document.title='ran'</script>",
        "<!--{data}",
    ]
    call = 'module "a" {\n  source = "git::https://git.test/<b>.git?ref=<i>"\n}\n'
    for name in names:
        write(box.work / name, {"main.tf": backend_block("s3") + call + "locals {\n  a = list(1)\n}\n"})
    show("--target", "1.15")

    assert sorted(roots(browser)) == sorted(names)
    find(browser, "#rows summary").click()
    assert "removed-syntax" in opened(browser)
    assert browser.title == "Terraform inventory"
    assert (len(texts(browser, "script")), texts(browser, "img, b, i")) == (2, [])


def test_of_15000_roots_only_those_in_view_are_drawn(box, browser, show):
    write(box.work, {f"r{number}/main.tf": backend_block("s3") for number in range(15_000)})
    show()

    assert (len(roots(browser)), find(browser, "#count").text) == (100, "15,000 of 15,000 roots")
    find(browser, "#more").click()
    assert len(roots(browser)) == 200
    find(browser, "#filter").send_keys("r14999")
    assert roots(browser) == ["r14999"]
