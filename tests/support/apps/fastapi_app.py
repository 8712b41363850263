import json
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, UploadFile
from fastapi.responses import RedirectResponse, StreamingResponse


@asynccontextmanager
async def lifespan(app):
    yield {"title": "Milk"}


app = FastAPI(lifespan=lifespan)
print("noise on stdout")


@app.post("/notes", status_code=201)
def create(note: dict):
    return {"id": 7, "title": note["title"]}


@app.get("/notes/{number}")
def read(number: int, request: Request, q: str | None = None):
    return {"id": number, "title": request.state.title, "q": q, "x": request.headers.get("X-A")}


@app.post("/upload")
async def upload(f: UploadFile):
    return {"content": (await f.read()).decode()}


@app.get("/old")
def old(request: Request):
    return RedirectResponse(f"{request.base_url}notes/7", 302)


@app.get("/events")
def events():
    return StreamingResponse(json.dumps({"n": number}) + "\n" for number in range(10**9))


@app.get("/boom")
def boom():
    raise RuntimeError("the planted bug")
