from pathlib import Path

import pytest

import casewright as cw

FLASK = """
    import sqlite3
    from flask import Flask, abort, request

    app, DATABASE, API_KEY = Flask(__name__), "links.db", "quince-4471-jam"

    def init_db():
        sqlite3.connect(DATABASE).execute("create table links (code, url)")

    @app.post("/links")
    def shorten():
        if request.headers.get("X-Key") != API_KEY:
            abort(401)
        with sqlite3.connect(DATABASE) as db:
            db.execute("insert into links values (?, ?)", (request.json["code"], request.json["url"]))
        return "", 201

    @app.get("/broken")
    def broken():
        return request.no_such_thing
"""
MODELS = """
    from sqlalchemy import create_engine
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, sessionmaker

    SessionLocal = sessionmaker(create_engine("sqlite:///real.db"))

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        status: Mapped[str] = mapped_column(default="new")
"""


def test_flask_writes_to_a_throwaway_file_and_a_crash_is_not_pinned(search):
    found = search({"links.py": FLASK})
    assert found.title_of("status_code == 401") == "shorten when logged out is unauthorized"
    assert found.has(
        "{'X-Key': API_KEY}", "rows('SELECT code, url FROM links') == [('A1', 'https://example.com/')]"
    )
    assert not any("/broken" in "".join(lines) for _, lines in found.tests)
    assert found.obstacles["broken"]["cause"].startswith("AttributeError")
    assert not Path("links.db").exists()


@pytest.mark.slow
def test_flask_uses_the_app_and_the_login_of_the_project(search):
    views = """
        from flask import Flask, session

        def create_app(greeting):
            app = Flask(__name__)
            app.secret_key = "test"

            @app.get("/")
            def index():
                if "member" in session:
                    return greeting
                return "Who are you?"

            return app
    """
    conftest = """
        import pytest, views

        @pytest.fixture
        def app():
            return views.create_app("Good day")

        @pytest.fixture
        def logged_in_client(app):
            client = app.test_client()
            with client.session_transaction() as session:
                session["member"] = 1
            return client
    """
    found = search({"views.py": views, "tests/conftest.py": conftest})
    assert found.has("client = logged_in_client", "response.text == 'Good day'")
    assert "app" not in found.definitions


def test_a_function_gets_a_real_session_and_a_row_in_the_state_that_it_asks_about(search):
    source = """
        from sqlalchemy.orm import Session
        from models import Order

        def cancel(db: Session, order_id: int):
            order = db.get(Order, order_id)
            if order.status == "shipped":
                raise ValueError("Too late")
            order.status = "cancelled"
            db.commit()
    """
    found = search({"orders.py": source, "models.py": MODELS})
    assert found.has("cancel(session, order.id)", "rows('SELECT status FROM orders') == [('cancelled',)]")
    assert found.has("save(Order(status='shipped'))", "pytest.raises(ValueError, match='Too late')")


@pytest.mark.slow
def test_a_connection_that_the_import_left_open_is_not_used(search):
    source = """
        import click
        from sqlalchemy import create_engine, text
        import models

        engine = create_engine("sqlite:///real.db")
        models.Base.metadata.create_all(engine)
        with engine.begin() as connection:
            connection.execute(text("insert into orders values (1, 'real')"))

        @click.command()
        def count(source=engine):
            with source.connect() as connection:
                click.echo(connection.scalar(text("select count(*) from orders")))
    """
    found = search({"report.py": source, "models.py": MODELS})
    assert not found.tests
    assert found.obstacles["count"]["cause"] == "the configured database"


@pytest.mark.slow
def test_the_file_for_fastapi_passes_and_leaves_the_configured_database_alone():
    source = """if True:
        import os
        from fastapi import Depends, FastAPI
        from fastapi.security import HTTPBearer
        from models import Order, SessionLocal

        app, REGION = FastAPI(), os.environ["SHOP_REGION"]

        def current_user(token=Depends(HTTPBearer())) -> str:
            raise NotImplementedError

        @app.post("/orders", status_code=201)
        def place(user=Depends(current_user)):
            with SessionLocal.begin() as session:
                session.add(Order())
    """
    Path("shop.py").write_text(source)
    Path("models.py").write_text(f"if True:{MODELS}")
    report = cw.generate("shop.py", model="none", budget=2)
    code = Path(report.files[0]).read_text()
    assert report.outcome == "passed"
    assert 'os.environ.setdefault("SHOP_REGION", "test")' in code
    assert 'log_in("alice")' in code
    assert 'rows("SELECT status FROM orders") == [("new",)]' in code
    assert not Path("real.db").exists()


@pytest.mark.slow
def test_django_gets_sqlite_a_user_who_may_enter_and_an_outbox(search):
    views = """
        from django import forms
        from django.contrib.auth.decorators import user_passes_test
        from django.core.mail import send_mail
        from django.http import HttpResponse
        from .models import Note

        class NoteForm(forms.Form):
            title = forms.CharField()

            def clean_title(self):
                if self.cleaned_data["title"] == "spam":
                    raise forms.ValidationError("No spam")
                return self.cleaned_data["title"]

        @user_passes_test(lambda user: user.is_staff)
        def publish(request, pk):
            Note.objects.filter(pk=pk).update(public=True)
            send_mail("Published", "See it", None, [request.user.email])
            return HttpResponse("Done")
    """
    settings = """
        SECRET_KEY, ROOT_URLCONF = "test", "notes.urls"
        INSTALLED_APPS = ["notes", *(f"django.contrib.{it}" for it in ("auth", "contenttypes", "sessions"))]
        MIDDLEWARE = [
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "real.db"}}
    """
    files = {"notes/views.py": views, "notes/__init__.py": "", "site_settings.py": settings}
    files["manage.py"] = "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')"
    files["notes/models.py"] = (
        "from django.db import models\nclass Note(models.Model):\n    public = models.BooleanField(default=False)"
    )
    files["notes/urls.py"] = (
        "from django.urls import path\nfrom .views import publish\n"
        "urlpatterns = [path('<int:pk>/', publish, name='publish')]"
    )
    found = search(files)
    assert found.title_of("status_code == 302") == "publish when logged out redirects to login"
    assert found.has("is_staff=True", "== {'public': True}", "mail.outbox] == [['alice@example.com']]")
    assert found.has("assert not form.is_valid()", "form.errors == {'title': ['No spam']}")
    assert not Path("real.db").exists()


@pytest.mark.slow
def test_views_that_no_url_leads_to_get_routes_and_blank_templates(search):
    source = """
        from django.http import JsonResponse
        from django.shortcuts import render
        from django.views import View

        class Double(View):
            def get(self, request, item_id):
                return JsonResponse({"twice": 2 * item_id})

        def about(request):
            return render(request, "about.html", {"year": 1999})
    """
    found = search({"pages.py": source})
    assert found.has("client.get('/double/1/')", "response.json() == {'twice': 2}")
    assert found.has("blank_templates", "response.context['year'] == 1999")


@pytest.mark.slow
def test_a_management_command_is_called_with_its_own_options(search):
    source = """
        from django.core.management import BaseCommand, CommandError

        class Command(BaseCommand):
            def add_arguments(self, parser):
                parser.add_argument("--days", type=int, default=7)

            def handle(self, days, **options):
                if days < 1:
                    raise CommandError("Too few days")
                self.stdout.write(f"Kept {days}")
    """
    found = search({"prune.py": source})
    assert found.has("result = run()", r"result.output == 'Kept 7\n'")
    assert found.title_of("run('--days', '0')") == "prune with days fails and says too few days"
