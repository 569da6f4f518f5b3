"""Cameras and images on the API and in notifications, and the other bodies that the hub sends and takes."""

import base64
import email.header
import http.server
import subprocess
import threading
import urllib.request

from harness import eventually, free_port
from house import MASTER, Site, bearer, serve

SMALL, LARGE = b"\xff\xd8\xff\x00 a small picture", b"\x89PNG" + bytes(range(128)) * 8000


def header(request, name):
    return str(email.header.make_header(email.header.decode_header(request.headers[name])))


class Pictures(Site):
    def camera(self, body=SMALL):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                is_known = self.headers["Authorization"] == "Basic " + base64.b64encode(b"viewer:lens").decode()
                self.send_response(200 if is_known else 401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
                self.wfile.write(body * is_known)

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", free_port()), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"camera: {{garage: {{still_image_url: 'http://127.0.0.1:{server.server_port}/', username: viewer, password: lens}}}}\n"

    def picture(self, entity):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}/api/pictures/{entity}", headers=bearer(MASTER))
        try:
            with urllib.request.urlopen(request) as response:
                return response.headers["Content-Type"], response.read()
        except urllib.error.HTTPError:
            return None

    def test_a_discovered_camera_takes_a_megabyte_but_no_page(self):
        self.start("discovery: {}")
        self.publish("homeassistant/camera/porch/config", '{"name": "Porch", "topic": "porch"}')
        eventually("the camera", lambda: "camera.porch" in self.hubd("states"))
        self.publish("porch", "<svg onload='alert(1)'/>")
        eventually("the refusal", lambda: "it is no JPEG" in self.log())
        subprocess.run(["mosquitto_pub", "-p", str(self.broker_port), "-t", "porch", "-s"], input=LARGE, check=True)
        self.assertEqual(eventually("the picture", lambda: self.picture("camera.porch")), ("image/png", LARGE))

    def test_a_snapshot_goes_with_the_next_notification_and_stays_in_its_folder(self):
        address, got = serve(self)
        self.start(self.camera() + f"""notify: {{me: {{ntfy: '{address}'}}}}
script:
  ring:
    sequence:
      - {{action: camera.snapshot, target: {{entity_id: camera.garage}}, data: {{filename: ../../www/door.jpg}}}}
      - {{action: notify.me, data: {{message: Someone rang, data: {{image: /local/door.jpg, push: {{interruption-level: critical}}}}}}}}
""")
        self.hubd("call", "script.ring")
        request = eventually("the notification", lambda: got)[0]
        self.assertEqual((header(request, "Message"), request.headers["Priority"]), ("Someone rang", "5"))
        self.assertIn("a small picture", request.body)
        self.assertEqual((self.folder / "data/snapshots/door.jpg").read_bytes(), SMALL)

    def test_a_failed_snapshot_removes_the_earlier_one(self):
        self.start(self.camera(b"<html>"))
        earlier = self.folder / "data/snapshots/front_门.jpg"
        earlier.parent.mkdir()
        earlier.write_bytes(SMALL)
        self.hubd("call", "camera.snapshot", "camera.garage", "filename=/config/www/front/门.jpg")
        eventually("the removal", lambda: not earlier.exists())

    def test_the_words_go_alone_if_the_server_takes_no_attachment(self):
        statuses = iter([400, 200])
        address, got = serve(self, status=lambda: next(statuses))
        self.start(self.camera() + f"notify: {{me: {{ntfy: '{address}'}}}}")
        self.api("POST", "services/notify/me", {"message": "Open", "data": {"image": "camera.garage"}})
        self.assertEqual(eventually("the second try", lambda: got[1:])[0].body, "Open")


class Bodies(Site):
    def test_a_multipart_webhook_has_its_fields_and_a_request_is_no_form(self):
        address, got = serve(self)
        self.start(f"""rest_command: {{tell: {{url: '{address}', method: post, payload: '{{{{ word }}}}'}}}}
automations:
  - triggers: {{trigger: webhook, webhook_id: hook}}
    actions: {{action: rest_command.tell, data: {{word: "{{{{ trigger.data.event }}}}"}}}}
""")
        body = '--edge\r\nContent-Disposition: form-data; name="event"\r\n\r\nplay\r\n--edge--\r\n'
        self.ask("POST", "/api/webhook/hook", body, {"Content-Type": "multipart/form-data; boundary=edge"})
        request = eventually("the request", lambda: got)[0]
        self.assertEqual((request.body, request.headers["Content-Type"]), ("play", "application/octet-stream"))
        self.assertRegex(request.headers["User-Agent"], "^hubd/")
