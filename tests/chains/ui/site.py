"""A small shop that a script draws, on a loopback port."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = """<!doctype html><meta charset=utf-8><title>Shop</title><body><div id=app></div><script>
const say = text => setTimeout(() => note.textContent = text, 100);
const login = `<h1>Sign in</h1><span>账号</span><input name=user> <label>PASSWORD_LABEL <input type=password id=pw></label>
  <button onclick="enter()">BUTTON_LABEL</button><p id=note></p>`;
const row = name => `<tr><td>${name}<td>${name == 'pear' ? 30 : 70}<td><button onclick="if (confirm('Remove ${name}?')) this.closest('tr').remove()">Delete</button>`;
const home = `<h1>Stock</h1><table><tr><th>Item<th></tr>${["pear", "plum"].map(row).join("")}</table>
  <label>Size <select onchange="say('Size is ' + this.value)"><option>Small<option>Large</select></label>
  <label><input type=checkbox> Gift wrap</label> <label>Photo <input type=file onchange="say('Got ' + this.files[0].name)"></label>
  <div style="cursor:pointer" onclick="say('Odd was hit')">Odd "one"</div>
  <a href=/help target=_blank>Help</a> <a href=/away>Partner</a> <iframe title=Chat src=/frame></iframe><p id=note></p>`;
function enter() { pw.value == "open-sesame" ? setTimeout(() => app.innerHTML = home, 100) : say("Wrong password") }
setTimeout(() => app.innerHTML = login, 50);
</script>"""
OTHERS = {
    "/help": "<title>Help desk</title><h1>How to order</h1>",
    "/frame": "<button onclick=\"this.after('Hello from the frame')\">Chat now</button>",
    "/groups": """<label>Name <input id=box></label><button onclick="made.textContent = box.value">Save</button>
      <table><tr><th><a href=#>Group</a><tr><td><a href=/help id=made></a></table>""",
    "/votes": """<p>Code: CODE</p><input id=code><p id=votes>Votes: 7</p><button onclick="if (code.value == 'CODE')
      setTimeout(() => votes.textContent = 'Votes: ' + (7 + INCREASE), 1500)">Vote</button>""",
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append(self.path)
        page = OTHERS.get(self.path, PAGE)
        for mark, label in self.server.labels.items():
            page = page.replace(mark, label)
        self.send_response(302 if self.path == "/away" else 200)
        self.send_header("Location", self.server.elsewhere)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def shop(elsewhere="/"):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.visits, server.elsewhere = f"http://127.0.0.1:{server.server_port}", [], elsewhere
        server.labels = {"PASSWORD_LABEL": "Password", "BUTTON_LABEL": "Sign in"}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
