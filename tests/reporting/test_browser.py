"""The page as a reader meets it, in headless Chromium."""

import sqlite3
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sortal
from sortal.models.validation import cross_validated
from sortal.reporting import notebook, picture
from sortal.table.wording import percent

MARKUP = '</script></style><img src=x onerror="alert(1)">{{7*7}}&amp;'


def figure(within, name):
    return within.locator(f'[data-figure="{name}"]').first.text_content()


def shown(page):
    return page.locator(".panel:visible").get_attribute("id")


def cells(table):
    return table.locator("tbody tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def selected(table, sql):
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database, index=False)
    return [value for (value,) in database.execute(f"SELECT {sql} FROM t")]


def test_the_cards_have_the_models_numbers(visit, tree, birds):
    page, (X, species) = visit(sortal.report(tree, None, *birds, min_size=1, max_concepts=3)), birds
    for number, group in enumerate(tree.groups_):
        card, definition = page.locator(f"#g{number}"), group.definition()
        assert figure(card, "size") == f"{group.size} rows"
        assert figure(card, "share") == percent(group.size / len(X))
        assert figure(card, "coverage") == percent(definition.coverage)
        assert figure(card, "precision") == percent(definition.precision)
        own = species[tree.labels_ == number]
        for name, share, overall in ([r[0], *r[2:]] for r in cells(card.locator(".outcome"))):
            assert share.strip() == percent((own == name).mean())
            assert overall.strip() == percent((species == name).mean())
        first = group.traits()[0].column
        mean = card.locator(f'[data-column="{first}"] figcaption span b').text_content()
        assert float(mean) == pytest.approx(group.distribution(first).mean, rel=1e-3)
    assert float(figure(page, "stability")) == round(sortal.Cobweb(3).fit(X).stability().overall, 2)
    heat = {row[0]: row[1:] for row in cells(page.locator(".heat"))}
    holds = X["island"] == "Biscoe"
    shares = [*holds.groupby(tree.labels_).mean(), holds.mean()]
    assert heat["island is Biscoe"] == list(map(percent, shares))


def test_a_click_opens_the_concept_with_its_numbers_and_sql(visit, tree, tree_page, birds):
    page, X = visit(tree_page), birds[0]
    whole = page.locator(".icicle").bounding_box()["width"]
    for concept in (child for group in tree.groups_ for child in group.children):
        box = page.locator(f'.icicle [data-id="{concept.id}"]')
        assert box.bounding_box()["width"] == pytest.approx(whole * concept.size / len(X), abs=3)
        box.click()
        assert shown(page) == f"c{concept.id}"
        panel = page.locator(".panel:visible")
        assert figure(panel, "size") == f"{concept.size} rows"
        trait = concept.traits(1, concept.parent)[0]
        wanted = f"{percent(trait.coverage)} against {percent(trait.baseline)}"
        assert panel.locator(".traits li > :last-child").first.text_content() == wanted
        fits = np.array(selected(X, panel.locator("code").text_content())) == 1
        assert figure(panel, "coverage") == percent(fits[concept.rows].mean())
        assert figure(panel, "precision") == percent(fits[concept.rows].sum() / fits.sum())


def test_keys_move_zoom_and_search(visit, tree, tree_page):
    page, second = visit(tree_page), tree.groups_[1]
    box = page.locator(f'.icicle [data-id="{second.id}"]')
    narrow, whole = box.bounding_box()["width"], page.locator(".icicle").bounding_box()["width"]
    page.locator('.icicle [tabindex="0"]').focus()
    page.keyboard.press("ArrowRight")
    assert shown(page) == f"c{second.id}"
    page.keyboard.press("Enter")
    assert box.bounding_box()["width"] == pytest.approx(whole, abs=3)
    page.keyboard.press("ArrowDown")
    assert shown(page) == f"c{max(second.children, key=lambda c: c.size).id}"
    page.keyboard.press("Escape")
    assert box.bounding_box()["width"] == pytest.approx(narrow, abs=1)

    page.keyboard.press("/")
    page.keyboard.type("torgersen")
    hits = page.locator(".icicle a:not(.dim)").evaluate_all("all => all.map(a => +a.dataset.id)")
    assert hits
    assert tree.groups_[0].id not in hits  # it lives on Biscoe alone
    page.keyboard.press("Enter")
    assert int(shown(page)[1:]) in hits
    page.locator("input").fill("no such thing")
    assert page.locator(".found").text_content() == "0 concepts found"


def test_it_reads_without_scripts_on_a_phone_and_on_paper(visit, tree, tree_page):
    page = visit(tree_page, java_script_enabled=False, viewport={"width": 360, "height": 700})
    for part in (".card", ".heat", ".icicle", ".outline li"):
        assert page.locator(part).first.is_visible()
    assert not page.locator("input").is_visible()
    page.locator(f'.icicle [data-id="{tree.groups_[2].id}"]').click()
    assert shown(page) == f"c{tree.groups_[2].id}"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    def ink():
        return page.evaluate("getComputedStyle(document.body).color")

    light = ink()
    page.emulate_media(color_scheme="dark")
    assert ink() != light
    page.emulate_media(media="print")
    assert ink() == light
    assert page.locator(".outline li").last.is_visible()


def test_the_pictures_can_be_saved_from_the_page(visit, tree, tree_page):
    page = visit(tree_page)
    with page.expect_download() as saving:
        page.locator("#differences .save a").click()
    assert saving.value.path().read_text("utf-8") == picture(tree, kind="heatmap")


def test_the_rules_page_has_the_models_numbers(visit, birds):
    X, y = birds
    model = sortal.StarClassifier(max_conditions=2, min_support=10).fit(X, y == "Adelie")
    truth, rules = y == "Adelie", model.rules_
    tested = cross_validated(model, pl.from_pandas(X), pl.from_pandas(truth), 2, 0)
    page = visit(
        sortal.report(model, None, X, truth, tested),
        permissions=["clipboard-read", "clipboard-write"],
    )
    for place, rule in enumerate(rules):
        line = page.locator(f'[data-rule="{place}"]')
        wanted = [f"{rule.support:.0f}", percent(rule.precision), f"{rule.alone:.0f}"]
        assert [figure(line, name) for name in ("covers", "right", "alone")] == wanted
    times = sum(rule.covers(X).astype(int) for rule in rules)
    assert figure(page, "uncovered").split()[0] == str((times == 0).sum())
    assert figure(page, "shared").split()[0] == str((times > 1).sum())
    assert figure(page, "accuracy") == f"{tested['accuracy']:.1%}"
    held, given = (cells(table) for table in page.locator("#results table").all())
    assert (int(held[0][1]) + int(held[1][2])) / len(X) == tested["accuracy"]
    pairs = Counter(zip(truth, model.predict(X), strict=True))
    assert [row[1:3] for row in given] == [[str(pairs[a, b]) for b in (0, 1)] for a in (0, 1)]

    page.locator("#sql button").click()
    page.get_by_text("Copied").wait_for()
    assert selected(X, page.evaluate("navigator.clipboard.readText()")) == list(model.predict(X))
    page.locator("input").fill("no such thing")
    assert page.locator("[data-rule]:visible").count() == 0


def test_markup_in_names_and_values_stays_text(visit):
    kinds = [f"{MARKUP}\x00\r\uffff", "]]><b>"] * 30
    X = pd.DataFrame({MARKUP: kinds, "n": [1.5, 9.5] * 30})
    y = pd.Series(kinds, name=MARKUP + "y")
    tree = sortal.Cobweb(2).fit(X).name_groups({0: MARKUP})
    rules = sortal.StarClassifier().fit(X[[MARKUP]], y)
    views = "".join(map(notebook.html, (tree, tree.groups_[0], rules)))
    for name, markup in [
        ("tree.html", sortal.report(tree, None, X, y, title=MARKUP)),
        ("rules.html", sortal.report(rules, None, X[[MARKUP]], y)),
        ("views.html", f"<!doctype html><meta charset=utf-8>{views}"),
        ("tree.svg", picture(tree)),
        ("heat.svg", picture(tree, kind="heatmap")),
    ]:
        page = visit(markup, name)
        assert page.locator("img, parsererror, [onerror]").count() == 0
        assert page.locator("script").count() == (name in ("tree.html", "rules.html"))
        assert MARKUP[:22] in page.evaluate("document.documentElement.textContent")
