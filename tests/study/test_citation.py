"""CITATION.cff reaches .zenodo.json and the RO-Crate in every form that CFF 1.2 allows."""

import json

import pytest
from rocrate.rocrate import ROCrate
from running import ROOT

from rocfront import RocfrontError
from rocfront.study.bundles.metadata import read_citation, ro_crate, zenodo

ORCID = "0000-0002-1694-233X"
ORCID_URL = f"https://orcid.org/{ORCID}"
DATE = "2024-05-06T07:08:09+00:00"
ONE_AUTHOR = "authors: [{name: The team}]\n"


@pytest.fixture
def describe(tmp_path):
    """Return a function from a CITATION.cff to Zenodo's metadata and the crate's root entity."""

    def describe(content):
        (tmp_path / "CITATION.cff").write_text(content, encoding="utf-8")
        citation = read_citation(tmp_path / "CITATION.cff")
        metadata = ro_crate("tiny", DATE, citation, {"source/Snakefile": b""}, {})
        identifiers = [entity["@id"] for entity in json.loads(metadata)["@graph"]]
        assert len(identifiers) == len(set(identifiers))
        (tmp_path / "ro-crate-metadata.json").write_bytes(metadata)
        deposit = json.loads(zenodo("tiny", DATE, citation, False))
        return deposit, ROCrate(tmp_path).root_dataset

    return describe


@pytest.mark.parametrize(
    ("author", "zenodo_name", "crate_name", "kind"),
    [
        ("name: The team, location: Québec", "The team", "The team", "Organization"),
        ("family-names: Gagné, given-names: Chris", "Gagné, Chris", "Chris Gagné", "Person"),
        ("family-names: Sukarno", "Sukarno", "Sukarno", "Person"),
        ("given-names: Björk", "Björk", "Björk", "Person"),
        ("family-names: Sukarno, given-names: ", "Sukarno", "Sukarno", "Person"),
        ("family-names: No, given-names: On", "No, On", "On No", "Person"),
        ("alias: octocat", "octocat", "octocat", "Person"),
        ("alias: 007", "007", "007", "Person"),
        ("alias: mc, family-names: Curie", "Curie", "Curie", "Person"),
        ("name-particle: van, family-names: Dam", "van Dam", "van Dam", "Person"),
        (
            "given-names: Jan, name-particle: van, family-names: Dam, name-suffix: Jr.",
            "van Dam Jr., Jan",
            "Jan van Dam Jr.",
            "Person",
        ),
        (f"orcid: '{ORCID_URL}'", ORCID, ORCID, "Person"),
        ("email: a@example.org", "a@example.org", "a@example.org", "Person"),
        ("", "Anonymous", "Anonymous", "Person"),
    ],
)
def test_every_form_of_author_is_named(describe, author, zenodo_name, crate_name, kind):
    deposit, root = describe(f"authors: [{{{author}}}]")
    assert [creator["name"] for creator in deposit["creators"]] == [zenodo_name]
    assert (root["author"]["name"], root["author"].type) == (crate_name, kind)


@pytest.mark.parametrize("written", [ORCID_URL, ORCID, f"http://orcid.org/{ORCID}/"])
def test_orcids_and_affiliations_are_kept_in_the_authors_order(describe, written):
    deposit, root = describe(
        f"""
        authors:
          - {{family-names: Z, given-names: Y, alias: zy, orcid: "{written}", affiliation: Laval}}
          - {{family-names: A, affiliation: Laval}}
          - {{name: The team}}
        """
    )
    assert deposit["creators"] == [
        {"name": "Z, Y", "affiliation": "Laval", "orcid": ORCID},
        {"name": "A", "affiliation": "Laval"},
        {"name": "The team"},
    ]
    first, second, third = root["author"]
    assert (first.id, first.type) == (ORCID_URL, "Person")
    assert (first["givenName"], first["familyName"], first["alternateName"]) == ("Y", "Z", "zy")
    assert first["affiliation"] is second["affiliation"]
    assert (first["affiliation"]["name"], first["affiliation"].type) == ("Laval", "Organization")
    assert "affiliation" not in third


def test_authors_who_repeat_an_orcid_stay_apart(describe):
    _, root = describe(f"authors: [{{alias: a, orcid: {ORCID}}}, {{alias: b, orcid: {ORCID}}}]")
    assert [author["name"] for author in root["author"]] == ["a", "b"]


@pytest.mark.parametrize("rest", ["", "abstract:\nkeywords:\nversion:\nlicense:\n"])
def test_optional_keys_may_be_absent(describe, rest):
    deposit, root = describe(ONE_AUTHOR + rest)
    assert not {"keywords", "version"} & deposit.keys()
    assert deposit["description"] == root["description"]
    assert deposit["description"].endswith("one run of rocfront.")
    assert deposit["license"] == root["license"]["name"] == "MIT"


@pytest.mark.parametrize("version", ["2", "1.10", "0.1.0", "2024-05-06"])
def test_a_version_is_kept_as_written(describe, version):
    deposit, _ = describe(f"{ONE_AUTHOR}version: {version}\nkeywords: [ROC, 2012]")
    assert (deposit["version"], deposit["keywords"]) == (version, ["ROC", "2012"])


def test_zenodo_gets_the_first_licence_and_the_crate_all(describe):
    deposit, root = describe(f"{ONE_AUTHOR}license: [Apache-2.0, CC-BY-4.0]")
    assert deposit["license"] == "Apache-2.0"
    assert [licence.id for licence in root["license"]] == [
        "https://spdx.org/licenses/Apache-2.0",
        "https://spdx.org/licenses/CC-BY-4.0",
    ]


def test_a_licence_may_be_a_url(describe):
    deposit, root = describe(f"{ONE_AUTHOR}license-url: https://example.org/terms")
    assert (deposit["license"], root["license"].id) == ("other-open", "https://example.org/terms")


def test_the_projects_own_file(describe):
    deposit, root = describe((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert deposit["creators"] and deposit["keywords"] and deposit["version"]
    assert "Lévesque" in root["description"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (b"", "authors: Field required"),
        (b"- a list", "cff: Give `key: value` lines"),
        (b"title: x\nabstract: a: b\n", "not valid YAML at line 2"),
        ("authors: [{name: Gagné}]".encode("latin-1"), "Save it as UTF-8"),
        (b"title: x", "authors: Field required"),
        (b"authors: []", "authors: List should have at least 1 item"),
        (b"authors: Marie Curie", "authors: Input should be a valid list"),
        (b"authors: [{name: A}, Marie Curie]", "authors, entry 2: Give `key: value` lines"),
        (b"authors: [{family-name: Curie}]", "Did you mean 'family-names'"),
        (b"authors: [{alias: a, orcid: 1234}]", "entry 1, orcid: '1234' is not an ORCID"),
        (b"authors: [{alias: a, affiliation: [A, B]}]", "entry 1, affiliation: .* valid string"),
        (b"authors: [{alias: a}]\nlicense: {id: MIT}", "license: Input should be a valid list"),
        (b"authors: [{alias: a}]\nabstract: [a]", "abstract: Input should be a valid string"),
    ],
)
def test_a_broken_file_gets_one_line_that_names_it(tmp_path, content, message):
    path = tmp_path / "CITATION.cff"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(RocfrontError, match=message) as caught:
        read_citation(path)
    assert str(path) in str(caught.value)
    assert "\n" not in str(caught.value)
