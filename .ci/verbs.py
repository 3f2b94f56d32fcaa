"""Each of the main verbs once, at a tiny size, on a table as Windows saves it."""

from pathlib import Path

import networkx as nx
from distributed import LocalCluster

import popstat
from popstat.cli import main

TABLE = "table.csv --target y"
SMALL = "--population 100 --max-height 3"
SHORT = f"{SMALL} --runs 2 --evaluations 400 --jobs 1"
STUDY = f"{TABLE} {SMALL} --runs 3 --generations 1 --views raw --controls none"


def run(command: str) -> None:
    assert main(command.split()) == 0, command


rows = [f"{k % 7};{'yes' if k % 3 else 'no'};{k % 7 * 2 + k % 3},5" for k in range(24)]
Path("table.csv").write_bytes("\r\n".join(["größe;wet;y", *rows]).encode("cp1252"))
Path("log.csv").write_text("gen,program,fitness\n" + "".join(f"{k},f(x),{k}\n" for k in range(6)))

loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **loopback) as cluster:
    run(f"study {STUDY} --experiments 5000 --scheduler {cluster.scheduler_address} --out study")
assert Path("study/report.html").stat().st_size

study = popstat.load("study")
study.export("network.dot")
study.export("network.bif")
assert set(nx.nx_pydot.read_dot("network.dot")) == set(study.network())
assert '"r.0.1"' in Path("network.dot").read_text()
assert "more is better" in str(popstat.preview("log.csv"))

programs = "".join(f"{n},0,{study.population(n, 0).text(k)}\n" for n in range(3) for k in range(100))
Path("programs.csv").write_text(f"run,gen,program\n{programs}")
run("analyze programs.csv --views raw --controls none --jobs 1 --out analysis")
run("contrast study analysis --out contrast")
run(f"compare {TABLE} {SHORT} --algorithms gp,gp:tournament=2 --out comparison")
run(f"learn {TABLE} {SHORT} --algorithm gp --experiments 0 --out profile.json")
run(f"fit {TABLE} --evaluations 2000 --out fit")
run("predict fit table.csv")
run("report analysis")  # draws in worker processes
