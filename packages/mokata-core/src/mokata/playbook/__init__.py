"""The playbook: one feature from spec to proof, run on a sample through the real programs."""

lazy from mokata.playbook.feature_scenario import FEATURE_STEPS
lazy from mokata.playbook.lane_scenario import build_lane_steps
lazy from mokata.playbook.sandbox import Actor, Exchange, MokataExecutables
lazy from mokata.playbook.step_runner import Checkpoint, run_playbook
lazy from mokata.playbook.tour import run_tour

__all__ = [
    "FEATURE_STEPS",
    "Actor",
    "Checkpoint",
    "Exchange",
    "MokataExecutables",
    "build_lane_steps",
    "run_playbook",
    "run_tour",
]
