def test_the_starter_runs_as_written(project):
    project.cli("init", "evals")
    run = project.cli("run", "evals/suite.yaml", "--json").run
    assert (run["scoredCount"], run["passedCount"]) == (6, 5)


def test_init_overwrites_nothing(project):
    mine = project.write("tests.csv", "mine")
    assert "would overwrite tests.csv" in project.cli("init", code=2).err
    assert mine.read_text() == "mine"
    assert not (project.folder / "suite.yaml").exists()
