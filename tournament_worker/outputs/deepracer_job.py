"""TEMPORARY, uncommitted, by the lead so that others can race: the owner overwrites it."""


def export_job(*a):
    pass
