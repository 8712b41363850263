import json
import sys

from django.conf import settings
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponseRedirect, JsonResponse, StreamingHttpResponse
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    LOGGING={
        "version": 1,
        "handlers": {"stderr": {"class": "logging.StreamHandler"}},
        "root": {"handlers": ["stderr"]},
    },
)
print("noise on stdout")


def create(request):
    return JsonResponse({"id": 7, "title": json.loads(request.body)["title"]}, status=201)


def read(request, number):
    return JsonResponse(
        {"id": number, "title": "Milk", "q": request.GET.get("q"), "x": request.headers.get("X-A")}
    )


def events(request):
    return StreamingHttpResponse(json.dumps({"n": number}) + "\n" for number in range(10**9))


def boom(request):
    raise RuntimeError("the planted bug")


urlpatterns = [
    path("notes", create),
    path("notes/<int:number>", read),
    path("upload", lambda request: JsonResponse({"content": request.FILES["f"].read().decode()})),
    path("old", lambda request: HttpResponseRedirect(request.build_absolute_uri("/notes/7"))),
    path("events", events),
    path("boom", boom),
]
app = get_wsgi_application()

if __name__ == "__main__":
    run("127.0.0.1", int(sys.argv[1]), app, threading=True)
