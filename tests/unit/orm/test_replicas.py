"""Searches and compose on a real standby, whose replay the tests pause."""

import pytest
from psycopg.conninfo import make_conninfo

from memstow import runtime as runtimes
from memstow.orm import replicas
from memstow.orm.audit import append_entry
from memstow.orm.database import Database, Transaction, connect
from memstow.orm.stamps import read_stamps
from memstow.runtime import Runtime
from memstow.scope import Scope
from memstow.settings import PostgresSettings
from memstow_local.servers.ports import free_ports
from tests.support.serving import eventually
from tests.support.sessions import Talk, said
from tests.support.standby import standby_of
from tests.support.teams import SPACE, Team, found, searching

BEES, HIVES = "I keep bees behind the barn.", "The bees have two hives."
ASKED = [said("Where are the bees?")]


@pytest.fixture(scope="module")
def standby(cluster_dsn):
    with standby_of(cluster_dsn) as running:
        yield running


def read_from(stack, monkeypatch, **readers):
    postgres = PostgresSettings.model_validate(dict(stack.runtime.settings.postgres) | readers)
    other = Runtime(stack.runtime.settings.model_copy(update={"postgres": postgres}))
    monkeypatch.setattr(runtimes.current(), "replicas", other.replicas)


@pytest.fixture
def served_by(stack, standby, app_dsn, monkeypatch):
    """Gives `stack` the standby. Returns a function that runs a call, and says which server gave its passages."""
    read_from(stack, monkeypatch, reader_dsn=standby.dsn(app_dsn))
    servers, execute = [], Transaction.execute

    def watched(tx, query, params=None):
        if "passages.text" in query:
            servers.append("replica" if tx.connection.info.port == standby.server.port else "primary")
        return execute(tx, query, params)

    def run(call):
        servers.clear()
        result = call()
        return (servers[-1] if servers else None), result

    monkeypatch.setattr(Transaction, "execute", watched)
    yield run
    stack.runtime.replicas.database.close()
    standby.value("SELECT pg_wal_replay_resume()")


def texts(stack):
    return {hit["memory"] for hit in stack.search("bees")}


def test_a_replica_serves_an_owner_only_once_it_has_their_last_change(stack, standby, served_by):
    (memory_id,) = stack.add(BEES, infer=False)["memory_ids"]
    path = f"/v1/memories/{memory_id}"
    changes = [
        (lambda: stack.add(HIVES, infer=False), {BEES, HIVES}),
        (lambda: stack.call("PUT", path, {"text": "The bees left."}).ok(), {"The bees left.", HIVES}),
        (lambda: stack.call("DELETE", path).ok(), {HIVES}),
    ]
    standby.catch_up()
    for change, expected in changes:
        standby.pause()
        change()
        assert served_by(lambda: texts(stack)) == ("primary", expected)
        standby.catch_up()
        assert served_by(lambda: texts(stack)) == ("replica", expected)


def test_neither_other_owners_nor_audit_entries_keep_a_search_from_a_paused_replica(
    stack, standby, served_by
):
    (memory_id,) = stack.add(BEES, infer=False, agent_id="bot")["memory_ids"]
    standby.catch_up()
    standby.pause()
    stack.add(HIVES, user_id="you", infer=False, agent_id="bot")
    for _ in range(2):
        assert served_by(lambda: texts(stack)) == ("replica", {BEES})
    audited = stack.sql("SELECT ids FROM audit WHERE operation = 'POST /v1/memories/search'")
    assert audited == [([stack.sql("SELECT %s::uuid", memory_id)[0][0]],)] * 2
    assert served_by(lambda: len(stack.search("bees", {"agent_id": "bot"}))) == ("primary", 2)


def test_a_search_that_a_replica_serves_begins_no_transaction_on_the_primary(
    stack, standby, served_by, monkeypatch
):
    stack.add(BEES, infer=False)
    standby.catch_up()
    begun, begin = [], Database.begin

    def watched(database, scope, **options):
        begun.append("replica" if database is stack.runtime.replicas.database else "primary")
        return begin(database, scope, **options)

    monkeypatch.setattr(Database, "begin", watched)
    assert (served_by(lambda: texts(stack)), begun) == (("replica", {BEES}), ["replica"])


def test_a_user_whom_the_replica_has_never_seen_is_found_at_once(stack, standby, served_by):
    standby.catch_up()
    standby.pause()
    stack.add(BEES, infer=False)
    assert served_by(lambda: texts(stack)) == ("primary", {BEES})


@pytest.mark.parametrize("login", ["app_dsn", "owner_dsn"])
def test_lone_statements_keep_to_their_workspace_and_leave_no_setting_behind(stack, login, request):
    stack.add(BEES, infer=False)
    ((owner_id, workspace),) = stack.sql("SELECT owner_id, workspace FROM owners WHERE user_id = 'me'")
    database = Database(lambda: connect(request.getfixturevalue(login), prepare=True))
    # PostgreSQL changes to a kept plan after five runs.
    turns = [(workspace, [owner_id]), ("other", [])] * 6
    for name, owners in turns:
        with database.transaction(Scope(workspace=name), reading=True, late=True) as tx:
            assert [list(read_stamps(tx, users)) for users in (["me"], ["me", "you"])] == [owners] * 2
            append_entry(tx, "lone", 200)
            assert not tx.has_begun
    audited = stack.sql("SELECT workspace FROM audit WHERE operation = 'lone' ORDER BY entry")
    assert audited == [(name,) for name, _ in turns]
    settings = "SELECT current_setting('memstow.workspace'), current_setting('synchronous_commit')"
    assert database.unscoped(settings) == [("", stack.sql("SHOW synchronous_commit")[0][0])]
    database.close()


def test_a_lone_statement_cannot_change_the_workspace_of_an_open_transaction(stack):
    database = stack.runtime.database
    with database.transaction(Scope(workspace="one")) as outer:
        with (
            pytest.raises(RuntimeError, match="open transaction"),
            database.transaction(Scope(workspace="other"), reading=True, late=True) as inner,
        ):
            append_entry(inner, "lone", 200)
        assert outer.value("SELECT current_workspace()") == "one"


def test_spaces_members_and_keys_hold_at_once(stack, standby, served_by):
    team = Team.of(stack)
    team.share(BEES)
    standby.catch_up()
    standby.pause()

    def shared(caller):
        return served_by(lambda: {text for text, _ in found(caller, "bees", spaces="*")})

    team.make_space(SPACE, cy="reader")
    assert shared(team.outsider)[1] == {BEES}
    assert shared(team.reader) == ("replica", {BEES})
    team.admin.call("DELETE", f"/v1/spaces/{SPACE}/members/ben").ok()
    assert shared(team.reader)[1] == set()
    team.share(HIVES)
    assert shared(team.writer) == ("primary", {BEES, HIVES})
    stack.sql("UPDATE api_keys SET revoked_at = now() WHERE user_id = 'ana'")
    assert searching(team.writer, spaces="*").status == 401


def test_compose_follows_the_session_and_uses_its_prefetch_up_on_the_primary(stack, standby, served_by):
    talk = Talk(stack)
    stack.add([said(BEES), said("I am allergic to peanuts.")], infer=False)
    standby.catch_up()
    standby.pause()
    talk.do("prefetch", messages=ASKED)
    assert served_by(lambda: talk.compose(ASKED))[0] == "primary"
    talk.do("prefetch", messages=ASKED)
    standby.catch_up()
    server, composed = served_by(lambda: talk.compose(ASKED))
    assert (server, BEES in composed["retrieved_evidence"]) == ("replica", True)
    assert "peanuts" in composed["episodic_context"]
    assert stack.sql("SELECT prefetched FROM sessions") == [(None,)]


def test_the_primary_serves_while_the_replica_hangs_or_is_dead(stack, standby, served_by, monkeypatch):
    monkeypatch.setattr(replicas, "REST_SECONDS", 0)
    stack.add(BEES, infer=False)
    standby.catch_up()
    assert served_by(lambda: texts(stack)) == ("replica", {BEES})
    processes = [standby.process(), *standby.process().children()]
    (backend,) = (each for each in processes if "requests" in " ".join(each.cmdline()))
    backend.suspend()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(replicas, "ANSWER_SECONDS", 0.2)
            # A new connection is tried at once, so either server may answer.
            assert texts(stack) == {BEES}
    finally:
        backend.resume()
    standby.kill()
    assert texts(stack) == {BEES}
    eventually(lambda: served_by(lambda: texts(stack))[0] == "replica")


def test_a_replica_that_cannot_be_reached_is_left_alone_for_a_while(stack, app_dsn, monkeypatch):
    read_from(stack, monkeypatch, reader_dsn=make_conninfo(app_dsn, port=free_ports(0)[0]))
    monkeypatch.setattr(replicas, "REST_SECONDS", 600)
    warnings = []
    monkeypatch.setattr(replicas.logger, "warning", lambda message, **_: warnings.append(message))
    stack.add(BEES, infer=False)
    assert [texts(stack), texts(stack), len(warnings)] == [{BEES}, {BEES}, 1]


def test_a_change_to_any_table_that_reads_rest_on_changes_the_stamp(stack):
    talk = Talk(stack)
    talk.turn([said("I live in Oslo. " * 20), said("I live in Oslo."), said("I moved to Rome.")])
    talk.do("dispose")
    stack.upload({"a.txt": BEES.encode()})
    stack.sql("INSERT INTO fact_sources SELECT memory_id, memory_id, workspace FROM memories LIMIT 1")
    stack.sql(
        """INSERT INTO standing_rivals SELECT standing_id, standing_id, workspace, 'may_replace'
           FROM standing_facts LIMIT 1"""
    )
    # These are read only on the primary, or change only together with a stamped table.
    unstamped = {"api_keys", "audit", "jobs", "owner_stamps", "postings", "replies", "reply_mentions"}
    unstamped |= {"space_members", "spaces", "tombstones", "usage_counters", "webhooks"}
    tables = stack.sql(
        """SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
           WHERE relkind = 'r' AND attname = 'workspace'"""
    )
    stamp = "SELECT bit_xor(stamp) FROM owner_stamps"
    for table in {name for (name,) in tables} - unstamped:
        before = stack.sql(stamp)
        stack.sql(f"UPDATE {table} SET workspace = workspace")
        assert stack.sql(stamp) != before, f"{table} needs `CALL stamp_changes`"
