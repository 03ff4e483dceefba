"""A commit that the server has taken must be readable from its feed."""

from integration.feed.tools import put, succeed


def test_a_commit_that_is_larger_than_a_reply_does_not_stop_the_feed(start_primary):
    primary = start_primary("--memory", "80MiB")  # so a reply has at most 16 MiB
    succeed("changes", "--server", primary.address, "--name", "reader", "--since", "now")
    put(primary, "large", size=9_000_000)
    put(primary, "small")
    printed = succeed("changes", "--server", primary.address, "--name", "reader")
    assert printed.count('"kind":"row"') == 2
