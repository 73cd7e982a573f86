"""The real server and model, through a Python client that is generated from the proto."""

import itertools
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest


def cloud(points, fields="xyz", **changes):
    layout = [
        {"name": name, "offset": 4 * i, "datatype": "DATATYPE_FLOAT32"}
        for i, name in enumerate(fields)
    ]
    data = np.asarray(points, "<f4").tobytes()
    return {"fields": layout, "point_step": 12, "data": data} | changes


def scene_of(reply):
    return list(reply.objects), reply.layout


@pytest.fixture(scope="module")
def graph(api, stub):
    def call(points, quality="QUALITY_UNSPECIFIED", **changes):
        request = api.SceneGraphRequest(
            cloud=cloud(points, **changes), options={"quality": quality}
        )
        return stub.SceneGraph(request)

    return call


@pytest.fixture(scope="module")
def answer(graph, room):
    reply = graph(room, frame_id="map")
    assert reply.objects
    assert reply.layout.walls
    return reply


def test_the_report_tells_of_the_cloud_and_the_checkpoint(api, stub, room, answer):
    assert answer.report.complete
    assert answer.report.frame_id == "map"
    assert answer.report.usage.points == len(room)
    assert answer.report.checkpoint == stub.GetModelInfo(api.GetModelInfoRequest()).checkpoint


def without_graph(objects):
    """Copies of the objects, less what only SceneGraph says of them."""
    kept = ("id", "label", "score", "pose", "size", "runner_ups", "support")
    return [type(found)(**{name: getattr(found, name) for name in kept}) for found in objects]


def test_the_three_methods_agree(api, stub, room, answer):
    layout = stub.EstimateLayout(api.EstimateLayoutRequest(cloud=cloud(room))).layout
    objects = stub.DetectObjects(api.DetectObjectsRequest(cloud=cloud(room))).objects
    assert (list(objects), layout) == (without_graph(answer.objects), answer.layout)
    assert answer.graph.rooms


def test_a_filter_only_drops_objects(api, stub, room, answer):
    request = api.DetectObjectsRequest(cloud=cloud(room), filter={"labels": ["sofa"]})
    sofas = list(stub.DetectObjects(request).objects)
    assert len(sofas) == 2
    assert sofas == [found for found in without_graph(answer.objects) if found.label == "sofa"]


def test_a_big_endian_cloud_gets_the_same_scene(graph, room, answer):
    assert scene_of(graph(room.byteswap(), is_bigendian=True)) == scene_of(answer)


def test_nan_points_are_dropped_and_counted(api, graph, room):
    holes = [[np.nan, 1, 1], [1, np.inf, 1], [np.nan] * 3]
    holed = np.insert(room, [0, 500, len(room)], holes, axis=0)
    for quality in ("QUALITY_RAW", "QUALITY_BALANCED"):
        reply = graph(holed, quality)
        assert scene_of(reply) == scene_of(graph(room, quality))
        assert reply.report.usage.non_finite_points == 3
        assert [w.kind for w in reply.report.warnings] == [api.Warning.KIND_POINTS_DROPPED]


def test_floats_that_have_lost_a_rooms_detail_are_refused(graph, room):
    assert graph(room + np.array([0, 100_000, 0]), "QUALITY_FAST").objects
    with pytest.raises(grpc.RpcError, match=r"y is about 400\d{4}.* steps of 0.25 m") as refusal:
        graph(room + np.array([0, 4_000_100, 0]), "QUALITY_FAST")
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_what_is_no_room_gets_an_empty_scene_and_a_warning(api, graph):
    reply = graph(np.random.default_rng(0).uniform(0, 4, (20_000, 3)))
    assert [w.kind for w in reply.report.warnings] == [api.Warning.KIND_NOT_A_ROOM]
    assert not reply.objects
    assert not reply.layout.walls


def test_a_seed_repeats_a_draw(api, stub, room):
    def draw(seed):
        options = {"quality": "QUALITY_FAST", "sampling": {"temperature": 1, "seed": seed}}
        return scene_of(stub.SceneGraph(api.SceneGraphRequest(cloud=cloud(room), options=options)))

    assert draw(1) == draw(1) != draw(2)


def test_eight_callers_get_what_they_get_alone(graph, room):
    # Different rooms, so that prompts and scripts differ in length.
    scans = [room[room[:, 1] < 3 + 0.5 * i] for i in range(8)]
    qualities = ["QUALITY_BALANCED", "QUALITY_FAST", "QUALITY_RAW", "QUALITY_RAW"] * 2
    alone = [scene_of(reply) for reply in map(graph, scans, qualities)]
    with ThreadPoolExecutor(8) as callers:
        together = [scene_of(reply) for reply in callers.map(graph, scans, qualities)]
    assert together == alone
    assert len({repr(scene) for scene in alone}) == 8


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        pytest.param(lambda room: None, "cloud is missing", id="no cloud"),
        pytest.param(lambda room: cloud([]), "no points|empty", id="empty"),
        pytest.param(lambda room: cloud(room * np.nan), "NaN|finite", id="all NaN"),
        pytest.param(lambda room: cloud(room, point_step=20), "point step", id="wrong step"),
        pytest.param(lambda room: cloud(room, width=5), "width", id="wrong width"),
        pytest.param(lambda room: cloud(room, fields="xy"), "no field 'z'", id="missing field"),
        pytest.param(lambda room: cloud(np.zeros((10_000_001, 3))), "10000001", id="too many"),
    ],
)
def test_bad_input_is_named_while_another_call_goes_on(api, stub, room, answer, make, cause):
    bad = api.SceneGraphRequest(cloud=make(room))
    good = stub.SceneGraph.future(api.SceneGraphRequest(cloud=cloud(room)))
    with pytest.raises(grpc.RpcError) as error:
        stub.SceneGraph(bad)
    assert error.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert re.search(cause, error.value.details())
    assert scene_of(good.result()) == scene_of(answer)


def test_the_bare_model_takes_the_cloud_as_it_is(api, stub, room):
    raw = {"quality": "QUALITY_RAW"}
    report = stub.SceneGraph(api.SceneGraphRequest(cloud=cloud(room), options=raw)).report
    assert (report.usage.passes, report.alignment.scale) == (1, 1)
    assert report.alignment.levelled_from_cloud.orientation.w == 1
    with pytest.raises(grpc.RpcError, match="metres"):
        stub.SceneGraph(api.SceneGraphRequest(cloud=cloud(room * 1000), options=raw))


def vector(message):
    return np.array([message.x, message.y, message.z])


def turned(axis, cosine, points):
    """By the unit quaternion (axis, cosine)."""
    return points + 2 * np.cross(axis, np.cross(axis, points) + cosine * points)


def corners(entity):
    signs = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
    turn = entity.pose.orientation
    return turned(vector(turn), turn.w, signs * vector(entity.size)) + vector(entity.pose.position)


@pytest.mark.parametrize(
    ("seed", "unit", "hinted"), [(0, 1, False), (1, 1, False), (2, 1e-3, True)]
)
def test_moving_a_cloud_moves_its_answer_the_same_way(api, stub, room, answer, seed, unit, hinted):
    random = np.random.default_rng(seed)
    turn = random.normal(size=4)
    turn /= np.linalg.norm(turn)
    shift = random.uniform(-100, 100, 3)

    def move(points):
        return (turned(turn[:3], turn[3], points) + shift) / unit

    gravity = dict(zip("xyz", move(np.array([0, 0, -1])) - move(np.zeros(3)), strict=True))
    options = {"hints": {"gravity": gravity, "metres_per_unit": unit}} if hinted else {}
    reply = stub.SceneGraph(api.SceneGraphRequest(cloud=cloud(move(room)), options=options))

    def gap_m(before, after):
        """From the corner that is worst off to its nearest fellow."""
        gaps = np.linalg.norm(move(corners(before))[:, None] - corners(after), axis=2)
        return gaps.min(1).max() * unit

    # Voxels fall differently, so the model's answer may differ by a few of them.
    for before in answer.objects:
        assert min(gap_m(before, o) for o in reply.objects if o.label == before.label) < 0.2
    for before in answer.layout.walls:
        assert min(gap_m(before, wall) for wall in reply.layout.walls) < 0.2
    labels = [Counter(found.label for found in each.objects) for each in (reply, answer)]
    # A cluster at the least number of points may come or go.
    assert abs(labels[0].pop("unknown") - labels[1].pop("unknown")) <= 1
    assert labels[0] == labels[1]


@pytest.mark.usefixtures("answer")
def test_prometheus_can_scrape(server):
    series = server.series()
    assert all(name.startswith("sope_") for name in series)
    for name in (
        'sope_calls_total{code="OK",method="SceneGraph"}',
        'sope_stage_seconds_sum{stage="decode"}',
        'sope_tokens_total{kind="script"}',
        'sope_memory_used_bytes{pool="host"}',
        'sope_memory_budget_bytes{pool="requests"}',
        "sope_batch_sequences_count",
        "sope_kv_pages",
    ):
        assert series[name] > 0, name
    assert any(re.match('sope_model_info{.*name="sope-mini"', name) for name in series)


TRACE = "00-" + "1a" * 16 + "-" + "2b" * 8 + "-01"


@pytest.mark.parametrize(
    ("sent", "logged"),
    [
        (TRACE, TRACE),
        ("01" + TRACE[2:] + "-more", "01" + TRACE[2:]),
        (TRACE + "-more", None),
        (TRACE.upper(), None),
        (TRACE.replace("1a", "00"), None),
        (TRACE.replace("2b", "00"), None),
        (TRACE[:-3] + '","', None),
    ],
)
def test_a_calls_log_line_has_its_id_and_a_valid_trace(api, server, stub, eventually, sent, logged):
    _, call = stub.GetModelInfo.with_call(
        api.GetModelInfoRequest(), metadata=[("traceparent", sent)]
    )
    request_id = dict(call.trailing_metadata())["sope-request-id"]
    (line,) = eventually(lambda: [c for c in server.calls() if c["request_id"] == request_id])
    assert (line["method"], line["code"], line["peer"]) == ("GetModelInfo", "OK", "127.0.0.1")
    assert line.get("traceparent") == logged
