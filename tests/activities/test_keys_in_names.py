from sklo.testing import call
from tests.conftest import KEY
from tests.harness import DONE, outcome

KEYED = {"worker": {"api_key_env": "TEST_API_KEY"}}


async def recorded(driver):
    history = await driver.runs.client.get_workflow_handle(driver.id).fetch_history()
    stored = [path.read_bytes() for path in driver.runs.store.root.rglob("*") if path.is_file()]
    return b"".join([*stored, *(event.SerializeToString() for event in history.events)])


async def test_a_key_in_a_name_or_a_link_is_not_recorded(sklo):
    (sklo.work / KEY).mkdir()
    (sklo.work / KEY / "notes.txt").write_text("Nothing secret.")
    (sklo.work / "latest").symlink_to(KEY)
    script = [call("list_files"), call("run_command", command="cp latest/notes.txt latest/copy.txt"), DONE]
    report = await sklo.run(script, roles=KEYED, approval="none")

    assert outcome(report) == "completed" and (sklo.work / KEY / "copy.txt").exists()
    assert any("configured credential" in warning for warning in report.warnings)
    assert KEY.encode() not in await recorded(sklo)


async def test_an_input_with_a_key_in_its_name_is_refused(sklo):
    (sklo.work / f"{KEY}.log").write_text("Nothing secret.")
    report = await sklo.run([DONE], roles=KEYED, inputs=["*.log"])
    assert outcome(report) == "invalid_config" and "[redacted].log" in report.error.message
    assert KEY.encode() not in await recorded(sklo)
