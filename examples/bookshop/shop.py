"""A bookshop's catalogue on FastAPI and PostgreSQL, behind a login."""

import os
import secrets
from typing import Annotated
from uuid import UUID

import psycopg
from fastapi import Depends, FastAPI, Header, HTTPException
from passwords import password_hash
from psycopg.rows import dict_row
from pydantic import BaseModel

app = FastAPI()


def query(sql: str, *values: object) -> list[dict]:
    with psycopg.connect(os.environ["DATABASE_URL"], row_factory=dict_row) as db:
        return db.execute(sql, values).fetchall()


def current_account(authorization: Annotated[str, Header()] = "") -> str:
    token = authorization.removeprefix("Bearer ")
    for session in query("select account from sessions where token = %s", token):
        return session["account"]
    raise HTTPException(401, "Log in first")


Account = Annotated[str, Depends(current_account)]


class Login(BaseModel):
    name: str
    password: str


class NewBook(BaseModel):
    isbn: str
    title: str


@app.post("/sessions", status_code=201)
def log_in(login: Login):
    for account in query("select * from accounts where name = %s", login.name):
        given = password_hash(login.password, account["salt"])
        if secrets.compare_digest(given, account["password_hash"]):
            sql = "insert into sessions values (%s, %s) returning token, account"
            return query(sql, secrets.token_urlsafe(), login.name)[0]
    raise HTTPException(401, "Wrong name or password")


@app.post("/books", status_code=201)
def add_book(book: NewBook, account: Account):
    sql = "insert into books (isbn, title, added_by) values (%s, %s, %s) returning *"
    try:
        return query(sql, book.isbn, book.title, account)[0]
    except psycopg.errors.UniqueViolation:
        raise HTTPException(409, "That ISBN is already in the catalogue") from None


@app.get("/books")
def list_books(account: Account):
    return {"books": query("select * from books order by title")}


@app.delete("/books/{book_id}", status_code=204)
def remove_book(book_id: UUID, account: Account):
    if not query("delete from books where id = %s returning id", book_id):
        raise HTTPException(404, "No such book")
