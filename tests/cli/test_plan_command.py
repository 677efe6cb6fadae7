def test_the_answer_comes_first_and_no_file_is_written_unasked(suregate, tmp_path):
    done = suregate("plan", "--p0", "0.35", "--mde", "0.35", "--budget", "20", "--fast")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert done.stdout.startswith(
        "37 items per arm, to pass 70.0% against a baseline of 35.0% with power 0.806.\n"
        "The normal approximation says 31, where the true power is 0.741.\n"
        "At the budget of 20, the power is 0.468.\n"
        "Decided by Fisher's exact test: two-sided alpha 0.05.\n"
    )


def test_json_stays_json_when_a_plan_is_written(suregate, tmp_path):
    done = suregate("plan", "--p0", "0.35", "--mde", "0.15", "--format", "json", "--out", "plans/a.json")
    assert done.json["required_n"] == 183
    assert (tmp_path / "plans/a.json").exists()


def test_out_replaces_an_earlier_plan_and_no_other_file(suregate, tmp_path):
    (results := tmp_path / "results.json").write_text('{"per_task": []}')
    names = "plan.json", "plan.json", "results.json"
    codes = [suregate("plan", "--p0", "0.5", "--budget", "9", "--out", name).returncode for name in names]
    assert (codes, results.read_text()) == ([0, 0, 4], '{"per_task": []}')


def test_a_missing_suite_is_an_error(suregate):
    done = suregate("plan", "--mde", "0.35")
    assert (done.returncode, "--p0" in done.stderr) == (4, True)


def test_compare_keeps_to_the_plan(suregate, root):
    def compare(example, *flags):
        results = root / "examples" / example / "*.json"
        return suregate("compare", results, "--baseline", "production", "--plan", "plan.json", *flags).returncode

    suregate("plan", "--p0", "0.6", "--budget", "200", "--out", "plan.json")
    assert [compare("improvement"), compare("improvement", "--test", "barnard"), compare("underpowered")] == [0, 3, 3]
