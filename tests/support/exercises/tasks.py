from tests.support.tasks import new_errand


def errand(team, own):
    return {"task": new_errand(team.operator(own.workspace)).task.id}


NAMING_A_RECORD = dict.fromkeys(["get_task", "resume_task", "cancel_task"], errand)
NAMING_NONE = {"list_tasks": lambda team, own: {}}
