"""The configuration files of the tests' Slurm."""

SECURITY = """
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
AuthAltTypes=auth/jwt
AuthAltParameters=jwt_key={folder}/jwt.key
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
"""
SLURM = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller}
SlurmdUser={user}
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
MpiDefault=none
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
ReturnToService=2
MinJobAge={min_job_age}
KillWait=3
GresTypes=gpu
NodeName=DEFAULT CPUs=8 RealMemory=4096
NodeName=n1 NodeHostname={host} NodeAddr={address} Port={n1} Features=old Gres={gres_n1}
NodeName=n2 NodeHostname={host} NodeAddr={address} Port={n2} Features=new Gres={gres_n2}
PartitionName=main Nodes=n1,n2 Default=YES MaxTime=INFINITE State=UP
PartitionName=short Nodes=n1 MaxTime=10 DefMemPerCPU=200 State=UP
"""
ACCOUNTING = """
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost={address}
AccountingStoragePort={accounts}
AccountingStoragePass={folder}/munge.socket
"""
SLURMDBD = """
DbdHost={host}
DbdPort={accounts}
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost={loopback}
StoragePort={database}
StorageUser=slurm
StoragePass={password}
"""
