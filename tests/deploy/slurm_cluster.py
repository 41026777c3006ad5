"""A Slurm cluster of one node on 127.0.0.1, with its own configuration, munge key and ports."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

CONFIGURATION = """\
ClusterName=tracekit
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=node Default=YES State=UP
"""


def free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def wait_until(is_so, what):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


@contextmanager
def daemon(*command):
    """Its log goes to stderr, which pytest shows on a failure."""
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


@contextmanager
def cluster(folder, monkeypatch):
    controller_port, node_port = free_ports(2)
    host = socket.gethostname().split(".")[0]
    for name in ("state", "spool"):
        (folder / name).mkdir()
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            folder=folder, host=host, controller_port=controller_port, node_port=node_port
        )
    )
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]

    with ExitStack() as daemons:
        daemons.enter_context(daemon("/usr/sbin/munged", "--foreground", "--force", *munge))
        wait_until((folder / "munge.socket").exists, "munged listens")
        daemons.enter_context(daemon("/usr/sbin/slurmctld", "-D"))
        daemons.enter_context(daemon("/usr/sbin/slurmd", "-D", "-N", "node"))
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%t") == "idle", "the node is up")
        try:
            yield
        finally:
            slurm("scancel", "--user=root")
