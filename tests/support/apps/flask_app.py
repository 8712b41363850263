import json

from flask import Flask, redirect, request

app = Flask(__name__)
print("noise on stdout")


@app.post("/notes")
def create():
    return {"id": 7, "title": request.get_json()["title"]}, 201


@app.get("/notes/<int:number>")
def read(number):
    return {
        "id": number,
        "title": "Milk",
        "q": request.args.get("q"),
        "x": request.headers.get("X-A"),
    }


@app.post("/upload")
def upload():
    return {"content": request.files["f"].read().decode()}


@app.get("/old")
def old():
    return redirect(request.host_url + "notes/7")


@app.get("/events")
def events():
    return (json.dumps({"n": number}) + "\n" for number in range(10**9))


@app.get("/boom")
def boom():
    raise RuntimeError("the planted bug")
