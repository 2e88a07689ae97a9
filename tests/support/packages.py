"""A package index on loopback, and wheels to put in it."""

import ssl
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from zipfile import ZipFile


def wheel(folder, name, files, version="1"):
    folder.mkdir(parents=True, exist_ok=True)
    with ZipFile(path := folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        about = {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }
        for file, text in (files | {f"{name}-{version}.dist-info/{k}": v for k, v in about.items()}).items():
            archive.writestr(file, text)
    return path


class Index(ThreadingHTTPServer):
    """It serves a folder with one folder for each package. With `private`, under a certificate of its own."""

    def __init__(self, folder, stack, *, private=False):
        folder.mkdir(parents=True, exist_ok=True)
        super().__init__(("127.0.0.1", 0), partial(_Files, directory=folder))
        self.folder, self.calls, self.service = folder, [], f"localhost:{self.server_port}"
        self.url = f"http{'s' * private}://{self.service}/"
        if private:
            self.authority, *server = _certificates(folder.parent)
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(*server)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        stack.enter_context(self)
        stack.callback(self.shutdown)

    def add(self, name, files):
        return wheel(self.folder / name, name, files)


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.calls.append(self.path)


def _certificates(folder):
    """Returns the authority's certificate, and the server's with its key."""
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for rest in (
        "-subj /CN=Authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=localhost -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{make} {rest}".split(), cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem", folder / "server.pem", folder / "server.key"
