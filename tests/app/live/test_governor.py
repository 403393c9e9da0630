from voxsieve.app.live.governor import Governor


def iterations_used(wanted, costs):
    """Simulate a solver whose iteration takes each given share of a frame in turn."""
    governor, backlog, used = Governor(), 0.0, [wanted]
    for cost in costs:
        load = used[-1] * cost
        backlog = min(max(backlog + load - 1, 0), 30)
        used.append(governor.allow(wanted, load, int(backlog)))
    return used, backlog


def test_a_solver_that_keeps_up_gets_every_iteration():
    assert set(iterations_used(30, [0.01] * 1000)[0]) == {30}


def test_a_slow_solver_does_fewer_iterations_and_catches_up():
    used, backlog = iterations_used(30, [0.1] * 1000)
    assert backlog == 0
    assert len(set(used[300:])) == 1
    assert 1 < used[-1] <= 7


def test_the_iterations_come_back_when_the_computer_is_free_again():
    used, _ = iterations_used(30, [0.9] * 200 + [0.005] * 400)
    assert (used[200], used[-1]) == (1, 30)
