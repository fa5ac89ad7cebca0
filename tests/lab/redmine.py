"""Debian's Redmine, on loopback under a sub-path, with a database of its own."""

import json
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

from lab.waiting import wait_until

APP = Path("/usr/share/redmine")
DATABASE = Path("/var/lib/dbconfig-common/sqlite3/redmine/instances/default/redmine_default")

# The editor may change an issue but not add a note, and Redmine then drops the note in silence.
SCRIPT = """
require "webrick"
require "./config/environment"
ActiveJob::Base.queue_adapter = :inline
Setting.rest_api_enabled = "1"
Setting.notified_events = []
Redmine::DefaultData::Loader.load("en") if Redmine::DefaultData::Loader.no_data?
open, closed = [true, false].map do |visible|
  Project.create!(name: "p#{visible}", identifier: "p#{visible}", is_public: visible,
                  enabled_module_names: ["issue_tracking"], trackers: Tracker.all)
end
keys = {
  lead: %i[view_issues add_issue_notes view_private_notes set_notes_private],
  member: %i[view_issues add_issue_notes],
  editor: %i[view_issues edit_issues],
  reader: %i[view_issues],
}.to_h do |name, permissions|
  user = User.create!(login: name, firstname: name, lastname: "Test", mail: "#{name}@example.test")
  Member.create!(user: user, project: open, roles: [Role.create!(name: name, permissions: permissions)])
  [name, user.api_key]
end
[open, open, open, closed, open].each do |project|
  Issue.create!(project: project, tracker: Tracker.first, author: User.find(1), subject: "Work")
end
Issue.find(5).update_column(:subject, "")
app = Rack::URLMap.new("/redmine" => Rails.application)
Rack::Handler::WEBrick.run(app, Host: "127.0.0.1", Port: 0, AccessLog: []) do |server|
  File.write(ARGV[0], {port: server.config[:Port], keys: keys}.to_json + "\\n")
end
"""


class Redmine:
    """Issues 1 to 3 are public, 4 is in a project that none of `keys` may see, and 5 fails validation."""

    def __enter__(self):
        if not DATABASE.exists():
            raise FileNotFoundError("install Debian's redmine, redmine-sqlite and ruby-webrick")
        self._folder = Path(tempfile.mkdtemp(prefix="redmine-"))
        ready, log = self._folder / "ready.json", self._folder / "log"
        env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self._folder),
            "LANG": "C.UTF-8",
            "RAILS_ENV": "production",
            "DATABASE_URL": f"sqlite3:{shutil.copy(DATABASE, self._folder)}",
        }
        with log.open("w") as out:
            self._process = subprocess.Popen(
                ["ruby", "-e", SCRIPT, ready], cwd=APP, env=env, stdout=out, stderr=out
            )

        def is_ready():
            assert self._process.poll() is None, log.read_text()
            return ready.exists() and ready.read_text().endswith("\n")

        try:
            wait_until(is_ready, 120, log.read_text)
        except BaseException:
            self.__exit__()
            raise
        started = json.loads(ready.read_text())
        self.url, self.keys = f"http://127.0.0.1:{started['port']}/redmine", started["keys"]
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def env(self, user):
        return {"REDMINE_URL": self.url, "REDMINE_API_KEY": self.keys[user]}

    def journals(self, issue):
        """Each journal's text by its id, as the lead sees them."""
        journals = json.loads(self._ask("GET", f"{issue}.json?include=journals"))["issue"]["journals"]
        return {str(journal["id"]): journal["notes"] for journal in journals}

    def add(self, issue, notes, **fields):
        self._ask("PUT", f"{issue}.json", json.dumps({"issue": {"notes": notes, **fields}}).encode())
        return max(self.journals(issue), key=int)

    def _ask(self, method, path, body=None):
        headers = {"X-Redmine-API-Key": self.keys["lead"], "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/issues/{path}", body, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return reply.read()
