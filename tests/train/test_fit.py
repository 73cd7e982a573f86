import json
import shutil
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest
from training import finish, measured, run, start, tensors, tiny_fit

MINI = Path("models/sope-mini")
STATE = "training/state.safetensors"
NO_VALIDATION = ["--validation-scans", 0]


def served_scores(model, scans, found):
    """By a real server, which the command starts on that model."""
    flags = ["--model", model, "--quality", "raw", "--format", "script", "-o", f"{found}/"]
    run("sope", "graph", *sorted(scans.glob("*.ply")), *flags)
    return json.loads(run("sope", "eval", scans, found, "--format", "json"))


def test_a_tiny_model_learns_a_few_scenes_and_the_server_finds_them(scans, tmp_path):
    out = tmp_path / "a model"
    run(
        *tiny_fit(out, scans, "--steps", 400, "--batch", 2, "--learning-rate", 0.01, "--no-augment")
    )
    scores = served_scores(out, scans, tmp_path / "found")
    assert scores["objects pooled"]["labelled"] >= 6
    assert scores["objects pooled"]["f1_25"] > 85
    assert scores["layout pooled"]["f1_25"] > 85
    own = measured(out, "objects pooled F1@0.25")
    assert own == [pytest.approx(scores["objects pooled"]["f1_25"], abs=0.01)]
    assert "<polyline" in (out / "training/curves.svg").read_text()


def test_a_linear_projector_is_trained_and_served(scans, tmp_path):
    def fit(steps, *flags):
        linear = ["--config", '{"projector": "linear"}', "--steps", steps, "--batch", 1]
        run(*tiny_fit(tmp_path / str(steps), scans, *linear, *flags))
        weights = tensors(tmp_path / str(steps) / "model.safetensors")
        return {name: weights[name] for name in weights if name.startswith("point_proj.")}

    early, late = fit(1, *NO_VALIDATION), fit(4, "--validation-scans", 1)
    shapes = {name: tensor.shape for name, tensor in late.items()}
    assert shapes == {"point_proj.weight": (64, 64), "point_proj.bias": (64,)}
    assert not any(np.array_equal(early[name], late[name]) for name in late)
    assert len(measured(tmp_path / "4", "objects pooled F1@0.25")) == 1  # On the server's engine.


def test_a_run_that_is_killed_and_stopped_matches_an_uninterrupted_one(scans, tmp_path):
    flags = ["--steps", 60, "--batch", 1, *NO_VALIDATION]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    run(*tiny_fit(whole, scans, *flags))

    for how, code in [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 1)]:
        before = (broken / STATE).stat().st_mtime_ns if how == signal.SIGTERM else 0
        process = start(*tiny_fit(broken, scans, *flags, "--save-minutes", 0))
        while not (broken / STATE).exists() or (broken / STATE).stat().st_mtime_ns == before:
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(how)
        finish(process, code)
        assert 0 < tensors(broken / STATE)["step"] < 60
    run(*tiny_fit(broken, scans, *flags, "--workers", 5))

    for name in ["model.safetensors", STATE, "training/history.csv"]:
        assert (broken / name).read_bytes() == (whole / name).read_bytes(), name
    assert not list(broken.rglob(".sope-*"))


def test_a_step_is_the_same_with_gradient_accumulation_and_with_two_processes(scans, tmp_path):
    def fit(name, *flags, precision="float32"):
        steps = ["--steps", 3, "--batch", 2, "--optimizer", "adamw", "--precision", precision]
        return start(*tiny_fit(tmp_path / name, scans, *steps, *NO_VALIDATION, *flags))

    with socket.create_server(("127.0.0.1", 0)) as free:
        cluster = ["--processes", 2, "--rendezvous", f"127.0.0.1:{free.getsockname()[1]}"]
    for process in [fit(f"rank {rank}", *cluster, "--rank", rank) for rank in (0, 1)]:
        finish(process)
    finish(fit("packed", "--micro-batch", 2))
    finish(fit("summed", "--micro-batch", 1))
    finish(fit("bf16", precision="bfloat16"))

    def error(name):
        """Adam's mean is linear in the gradients."""
        states = [tensors(tmp_path / each / STATE) for each in (name, "packed")]
        ours, packed = (
            np.hstack([v.ravel() for k, v in s.items() if "mean/" in k]) for s in states
        )
        return np.linalg.norm(ours - packed) / np.linalg.norm(packed)

    assert error("summed") < 1e-4
    assert error("rank 0") < 1e-4
    assert error("bf16") < 3e-2
    assert (error("bf16") > 1e-4) == ("avx512_bf16" in Path("/proc/cpuinfo").read_text())
    assert not (tmp_path / "rank 1/model.safetensors").exists()


def test_a_kind_starts_as_its_class_and_is_served_beside_it(scans, tmp_path):
    def fit(name, *flags):
        new = ["--classes", "armchair,desk", "--labels", "train/synth/labels.json"]
        small = ["--max-floor-area", 8, "--steps", 1, "--batch", 1, "--learning-rate", 1e-9]
        run("sope-train", "fit", tmp_path / name, *new, *small, *NO_VALIDATION, *flags)
        return measured(tmp_path / name, "script loss")[0]

    # The loss is linear in the teacher's weight, and a half is the default.
    plain, default, taught = fit("0", "--distill", 0), fit("half"), fit("1", "--distill", 1)
    assert abs(plain - taught) > 0.01
    assert default == pytest.approx((plain + taught) / 2, abs=1e-3)

    out = tmp_path / "half"
    added = json.loads((out / "tokenizer.json").read_text())["added_tokens"]
    ids = {token["content"]: token["id"] for token in added}
    head = tensors(out / "model.safetensors")["lm_head.weight"]
    assert head[ids["(desk"]] == pytest.approx(head[ids["(table"]], abs=1e-3)

    def labels(model):
        flags = ["--model", model, "--quality", "raw", "--format", "json"]
        reply = json.loads(run("sope", "detect", "samples/room.ply", *flags))
        return sorted(found["label"] for found in reply["objects"])

    assert labels(out) == labels(MINI)


def test_scans_that_label_one_new_class_teach_it_and_keep_the_rest(scans, tmp_path):
    mine = tmp_path / "mine"
    mine.mkdir()
    for scan in scans.glob("*.ply"):
        shutil.copy(scan, mine)
        box = next(x for x in scan.with_suffix(".txt").read_text().splitlines() if "Bbox" in x)
        (mine / f"{scan.stem}.txt").write_text(f"bbox_0=Bbox(my thing,{box.partition(',')[2]}")
    out = tmp_path / "out"
    flags = ["--data", mine, "--steps", 2, "--batch", 1, "--freeze", "encoder,projector"]
    run("sope-train", "fit", out, *flags, "--validation-scans", 0)

    before, after = (json.loads((folder / "config.json").read_text()) for folder in (MINI, out))
    assert after["categories"] == [*before["categories"], "my thing"]
    assert after["vocab_size"] == before["vocab_size"] + 1
    before, after = (tensors(folder / "model.safetensors") for folder in (MINI, out))
    changed = {name for name in before if not np.array_equal(before[name], after[name])}
    assert "model.layers.3.mlp.up_proj.weight" in changed
    assert not [name for name in changed if name.startswith("point_")]
    # The walls were pseudo-labelled. A script without them would have a much higher loss.
    assert max(measured(out, "script loss")) < 2
    assert served_scores(out, scans, tmp_path / "found")["layout pooled"]["f1_25"] > 70


def test_a_rope_checkpoint_with_digits_and_tied_tables_becomes_a_sope_one(scans, tmp_path):
    flags = ["--data", scans, "--forget", "--steps", 6, "--batch", 1, "--lr", 0.003, *NO_VALIDATION]
    run("sope-train", "fit", tmp_path, "--from", "tests/golden/tiny", "--positions", "sope", *flags)
    losses = measured(tmp_path, "script loss")
    assert losses[-1] < 0.8 * losses[0]
    assert "SoPE 24:2:3:3" in run("sope", "info", "--model", tmp_path)


def test_a_model_that_ignores_colour_keeps_its_colour_weights_at_zero(scans, tmp_path):
    stem = "point_backbone.embedding.stem.linear.weight"
    for name, flags in [("blind", []), ("seeing", ["--color"])]:
        run(*tiny_fit(tmp_path / name, scans, "--steps", 2, "--batch", 1, *NO_VALIDATION, *flags))
        assert tensors(tmp_path / name / "model.safetensors")[stem][:, 3:].any() == bool(flags)


def test_a_scan_that_cannot_be_used_is_reported_and_skipped(scans, tmp_path):
    mine = shutil.copytree(scans, tmp_path / "mine")
    clouds = sorted(mine.glob("*.ply"))
    clouds[0].write_bytes(clouds[0].read_bytes()[:999])
    process = start(*tiny_fit(tmp_path / "out", mine, "--steps", 6, "--batch", 1))
    log = process.communicate()[1]
    assert log.count(f"skipping {clouds[0]}") == 1
    assert f"not scoring {clouds[0]}" in log
    assert process.returncode == 0

    for cloud in clouds:
        cloud.write_bytes(b"ply\n")
    assert "too few scans" in run(*tiny_fit(tmp_path / "none", mine, *NO_VALIDATION), code=1)


def test_nothing_is_overwritten(scans, tmp_path):
    model = shutil.copytree("tests/golden/tiny", tmp_path / "model")
    assert "name a new folder" in run(*tiny_fit(model, scans), code=1)
    for file in model.glob("[cm]*"):
        file.unlink()
    assert "has a tokenizer.json" in run(*tiny_fit(model, scans), code=1)
    assert "give it as --data" in run("sope-train", "fit", scans, "--steps", 1, code=1)

    out = tmp_path / "out"
    run(*tiny_fit(out, scans, "--steps", 1, *NO_VALIDATION))
    weights = (out / "model.safetensors").read_bytes()
    assert "with steps 1, not 2" in run(*tiny_fit(out, scans, "--steps", 2, *NO_VALIDATION), code=1)
    (out / "model.safetensors").unlink()  # As after a kill between the state and the model.
    run(*tiny_fit(out, scans, "--steps", 1, *NO_VALIDATION))
    (out / STATE).unlink()
    assert "no state" in run(*tiny_fit(out, scans, "--steps", 1, *NO_VALIDATION), code=1)
    assert (out / "model.safetensors").read_bytes() == weights


def test_a_run_stops_without_waiting_for_its_scores(tmp_path):
    process = start("sope-train", "fit", tmp_path, "--validation-scans", 100_000)
    assert "training" in process.stderr.readline()
    process.send_signal(signal.SIGTERM)
    assert "the same command resumes the run" in finish(process, code=1)


def test_a_run_that_has_ended_gives_its_model_again(scans, tmp_path):
    fit = tiny_fit(tmp_path, scans, "--steps", 1, "--batch", 1, "--validation-scans", 1)
    table = run(*fit)
    weights = (tmp_path / "model.safetensors").read_bytes()
    for lost in ["model.safetensors", "training/history.csv"]:
        (tmp_path / lost).unlink()
        assert run(*fit) == table
        assert (tmp_path / "model.safetensors").read_bytes() == weights


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (["--config", '{"hidden_size": 128, "num_attention_heads": 3}'], 1, "num_attention_heads"),
        (["--config", '{"intermediate_size": 128}'], 1, "add --scratch"),
        (["--config", '{"hiden_size": 128}'], 1, "hiden_size"),
        (["--config", '{"point_config": {"depths": [1]}}'], 1, "point_config.depths"),
        (["--config", '{"categories": ["plant"]}'], 1, "the scans' labels"),
        (["--config", "small"], 1, "JSON object"),
        (["--classes", "yeti"], 1, "yeti"),
        (["--data", "no/such/folder"], 1, "no/such/folder"),
        (["--freeze", "encoder,projector,decoder,tokens"], 1, "nothing to train"),
        (["--cached-examples", 9], 1, "--freeze encoder"),
        (["--color", "--freeze", "encoder"], 1, "reads no colour"),
        (["--classes", "plant", "--freeze", "tokens"], 1, "a new class"),
        (["--processes", 2, "--batch", 3], 1, "multiple"),
        (["--device", "cuda:99"], 1, "cannot use cuda:99"),
        (["--learning-rate", "nan"], 2, "not a number"),
        (["--freeze", "everything"], 2, "encoder"),
    ],
)
def test_a_wrong_flag_is_named_before_anything_is_written(tmp_path, flags, code, cause):
    assert cause in run("sope-train", "fit", tmp_path / "out", *flags, code=code)
    assert not (tmp_path / "out").exists()
