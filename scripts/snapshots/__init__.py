"""Snapshots of what is public, and telling a break from an addition.

A snapshot maps names to entries. An entry may have:

    takes   the shape of what users send, which may only widen
    gives   the shape of what they get, which may only gain fields and values
    is      facts that must stay as they are
    has     names that must not go

A shape is a type such as `string|null`; or a mapping with that `type` and some of JSON Schema's
other keywords. `#Name` stands for the shape under the snapshot's key `#Name`. Those names are not
public, and so shapes are compared by what they hold.
"""
