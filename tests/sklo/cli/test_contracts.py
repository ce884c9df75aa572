import json

from tests.harness import cli


def test_check_exits_by_validity_and_list_shows_what_is_damaged(tmp_path):
    (tmp_path / "count.schema.json").write_text('{"title": "A count", "items": {"type": "integer"}}')
    (tmp_path / "broken.schema.json").write_text("{")
    (tmp_path / "good file.json").write_bytes("[1]\r\n".encode("utf-16"))
    (tmp_path / "bad.json").write_text('[1, "two"]')
    (tmp_path / "fenced.json").write_text("```json\n[1]\n```")

    def contracts(*words):
        return cli("contracts", *words, "--contracts", ".", cwd=tmp_path)

    assert contracts("check", "good file.json", "--contract", "count").returncode == 0
    failed = contracts("check", "good file.json", "bad.json", "fenced.json", "--contract", "count")
    assert failed.returncode == 1 and "/1: 'two' is not of type" in failed.stdout and "not valid JSON" in failed.stdout
    (tmp_path / "counts.yaml").write_text("- 1\n- two\n")
    assert "/1: 'two' is not of type" in contracts("check", "counts.yaml", "--contract", "count").stdout
    unavailable = contracts("check", "bad.json", "--contract", "broken")
    assert unavailable.returncode == 2 and "is damaged" in unavailable.stderr
    listed = {row["id"]: row for row in json.loads(contracts("list", "--json").stdout)}
    assert listed["count"]["title"] == "A count" and listed["broken"]["problem"] and "os.test.v1" in listed
