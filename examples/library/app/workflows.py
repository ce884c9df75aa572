"""A workflow of one's own, with a Sklo run as its child. It imports nothing of Sklo's."""

from datetime import timedelta

from temporalio import workflow


@workflow.defn
class Arrival:
    @workflow.run
    async def run(self, config: dict) -> str:
        result = await workflow.execute_child_workflow(
            "AgentRun", config, id=f"{workflow.info().workflow_id}-note", task_queue="sklo"
        )
        path = f"{config['work_dir']}/{result['artifacts'][0]['path']}"
        return await workflow.execute_activity(
            "publish", args=[result["summary"], path], start_to_close_timeout=timedelta(seconds=30)
        )
