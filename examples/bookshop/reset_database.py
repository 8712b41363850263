"""Drops everything in the database at $DATABASE_URL, and creates the tables and a test account."""

import os

import psycopg
from passwords import password_hash

SCHEMA = """
drop schema public cascade;
create schema public;
create table accounts (name text primary key, salt bytea not null, password_hash bytea not null);
create table sessions (token text primary key, account text not null references accounts);
create table books (
    id uuid primary key default gen_random_uuid(),
    isbn text not null unique,
    title text not null,
    added_by text not null references accounts
);
"""

with psycopg.connect(os.environ["DATABASE_URL"]) as db:
    db.execute(SCHEMA)
    salt = os.urandom(16)
    account = "demo", salt, password_hash("demo-password", salt)
    db.execute("insert into accounts values (%s, %s, %s)", account)
