"""The site's Git repositories, served over HTTP, and the copy of a branch that a job gets."""

import base64
import gzip
import io
import stat
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dulwich.errors import GitProtocolError
from dulwich.index import commit_tree
from dulwich.object_store import iter_tree_contents
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.protocol import ReceivableProtocol, pkt_line
from dulwich.refs import HEADREF, Ref
from dulwich.repo import MemoryRepo
from dulwich.server import DictBackend, ReceivePackHandler, UploadPackHandler

from pcm.emulators.files import File, Tree
from pcm.emulators.messages import Refusal, Request, Response, error_page
from pcm.emulators.openi.catalogue import Repository
from pcm.emulators.openi.codes import Code, Refused, require
from pcm.emulators.openi.records import NOT_HANDED_OVER, Task
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

PUSH, FETCH = "git-receive-pack", "git-upload-pack"
_HANDLERS: dict[str, Any] = {PUSH: ReceivePackHandler, FETCH: UploadPackHandler}
_BRANCHES = Ref(b"refs/heads/")


class Git:
    """Keeps a real repository in step with each entry of the site's `repos`, which tests edit."""

    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site
        self._repos: dict[str, MemoryRepo] = {}
        self._paths: dict[ObjectID, set[str]] = {}
        self._uncopied: list[Task] = []
        self._copied: dict[Task, ObjectID | None] = {}

    def routes(self) -> list[Route]:
        return [
            Route("git_refs", "GET", "/{owner}/{repo}/info/refs", self._advertise),
            Route("git_push", "POST", "/{owner}/{repo}/" + PUSH, self._push),
            Route("git_fetch", "POST", "/{owner}/{repo}/" + FETCH, self._fetch),
        ]

    def branches(self, repo: Repository) -> list[dict[str, object]]:
        git = self._open(repo)
        return [
            {"name": name, "commit": {"id": git.refs[_ref(name)].decode()}}
            for name in repo.branches
        ]

    def delete_branch(self, repo: Repository, name: str) -> None:
        require(name in repo.branches, Code.NOT_FOUND)
        require(name != repo.default_branch, Code.FORBIDDEN)
        self._copy_for_prepared_jobs()
        del repo.branches[name]
        self._fail_jobs_without_a_branch()

    def copy_later(self, task: Task) -> None:
        """Note a new job, which gets its branch as that is when the job stops being prepared."""
        self._uncopied.append(task)

    def commit_of(self, task: Task) -> ObjectID | None:
        """Return the commit that a job got, or None if its code has not been copied."""
        if task not in self._copied:
            self._copy_for_prepared_jobs()
        return self._copied.get(task)

    def code_of(self, task: Task) -> Tree:
        commit = self.commit_of(task)
        return _files(self._repos[task.repo.path], commit) if commit else {}

    def _advertise(self, request: Request) -> Response:
        repo, service = self._authorised(request), request.query.get("service", "")
        if service not in _HANDLERS:
            return error_page(403)
        body = pkt_line(f"# service={service}\n".encode()) + pkt_line(None)
        body += self._run(service, repo, b"", advertise_refs=True)
        return Response(200, body, {"Content-Type": f"application/x-{service}-advertisement"})

    def _fetch(self, request: Request) -> Response:
        return self._serve(FETCH, self._authorised(request), request)

    def _push(self, request: Request) -> Response:
        repo = self._authorised(request)
        if repo.path in self._site.read_only:
            return error_page(403)
        self._copy_for_prepared_jobs()
        response = self._serve(PUSH, repo, request)
        git = self._repos[repo.path]
        heads = _heads(git)
        for name in set(repo.branches) - set(heads):
            del repo.branches[name]
        repo.branches.update({name: set(self._paths_in(git, id)) for name, id in heads.items()})
        self._fail_jobs_without_a_branch()
        return response

    def _serve(self, service: str, repo: Repository, request: Request) -> Response:
        if request.headers.get_content_type() != f"application/x-{service}-request":
            return error_page(400)
        is_compressed = request.headers.get("Content-Encoding") == "gzip"
        body = gzip.decompress(request.body) if is_compressed else request.body
        # Before a large push, Git sends an empty request to test its credentials.
        reply = b"" if body == pkt_line(None) else self._run(service, repo, body)
        return Response(200, reply, {"Content-Type": f"application/x-{service}-result"})

    def _run(self, service: str, repo: Repository, body: bytes, **options: bool) -> bytes:
        reply = io.BytesIO()
        repos: dict[str, Any] = {"/": self._open(repo)}
        protocol = ReceivableProtocol(io.BytesIO(body).read, reply.write)
        handler = _HANDLERS[service](
            DictBackend(repos), ["/"], protocol, stateless_rpc=True, **options
        )
        try:
            handler.handle()
        except (GitProtocolError, ValueError):
            raise Refusal(error_page(400)) from None
        return reply.getvalue()

    def _authorised(self, request: Request) -> Repository:
        """Return the repository in the path. The token may be either half of a Basic login."""
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        try:
            login = base64.b64decode(given).decode().split(":", 1) if scheme == "Basic" else []
        except ValueError:
            login = []
        if self._site.secret not in login:
            raise Refusal(error_page(401).with_headers({"WWW-Authenticate": 'Basic realm="."'}))
        owner, name = request.path_values["owner"], request.path_values["repo"]
        try:
            return self._site.catalogue.repository(owner, name.removesuffix(".git"))
        except Refused as refused:
            raise Refusal(error_page(refused.code)) from None

    def _open(self, repo: Repository) -> MemoryRepo:
        """Return the real repository, after giving it the branches and files that `repo` lists."""
        if repo.path not in self._repos:
            self._repos[repo.path] = MemoryRepo()
        git = self._repos[repo.path]
        heads = _heads(git)
        for name in set(heads) - set(repo.branches):
            del git.refs[_ref(name)]
        for name, paths in repo.branches.items():
            if name not in heads or self._paths_in(git, heads[name]) != paths:
                git.refs[_ref(name)] = _commit_empty_files(git, paths)
        git.refs.set_symbolic_ref(HEADREF, _ref(repo.default_branch or "master"))
        return git

    def _paths_in(self, git: MemoryRepo, commit: ObjectID) -> set[str]:
        if commit not in self._paths:
            self._paths[commit] = set(_files(git, commit))
        return self._paths[commit]

    def _copy_for_prepared_jobs(self) -> None:
        """Record the commit of each job that has been handed over. Call it before any change."""
        waiting = []
        for task in self._uncopied:
            if task.status in NOT_HANDED_OVER:
                waiting.append(task)
            elif task.on_cluster and task.form.branch_name in task.repo.branches:
                self._copied[task] = self._open(task.repo).refs[_ref(task.form.branch_name)]
            else:
                self._copied[task] = None
        self._uncopied = waiting

    def _fail_jobs_without_a_branch(self) -> None:
        for task in self._uncopied:
            if task.job.active and task.form.branch_name not in task.repo.branches:
                self._site.fail_hand_over(task.job.id, "the code could not be fetched")


def _heads(git: MemoryRepo) -> dict[str, ObjectID]:
    refs = git.get_refs().items()
    return {ref[len(_BRANCHES) :].decode(): id for ref, id in refs if ref.startswith(_BRANCHES)}


def _ref(branch: str) -> Ref:
    return Ref(_BRANCHES + branch.encode())


def _files(git: MemoryRepo, commit_id: ObjectID) -> Tree:
    commit = git[commit_id]
    assert isinstance(commit, Commit)
    return {
        entry.path.decode(errors="replace"): File(
            git[entry.sha].as_raw_string(), executable=bool(entry.mode & stat.S_IXUSR)
        )
        for entry in iter_tree_contents(git.object_store, commit.tree)
        if entry.sha in git.object_store
    }


def _commit_empty_files(git: MemoryRepo, paths: Iterable[str]) -> ObjectID:
    blob, commit = Blob.from_string(b""), Commit()
    git.object_store.add_object(blob)
    entries = [(path.encode(), blob.id, stat.S_IFREG | 0o644) for path in paths]
    commit.tree = commit_tree(git.object_store, entries)
    commit.author = commit.committer = b"Alice <alice@example.test>"
    commit.author_time = commit.commit_time = commit.author_timezone = commit.commit_timezone = 0
    commit.message = b"Add the files\n"
    git.object_store.add_object(commit)
    return commit.id
