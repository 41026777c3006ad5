"""Google's sign-in page and token endpoint, which verify all that they are sent."""

import base64
import hashlib
import json
import re
import secrets
import time
from functools import cache
from urllib.parse import urlencode

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from support.google_mock.discovery import ApiError, require

SCOPE = "https://www.googleapis.com/auth/spreadsheets"
CLIENT = {"client_id": "1234.apps.example", "client_secret": "secret-of+the/client"}
ROBOT = "ci@project.example"


@cache
def private_key(number=0):
    return rsa.generate_private_key(65537, 2048)


def decoded(part):
    require(re.fullmatch(r"[\w-]+", part), "invalid_request")
    return base64.urlsafe_b64decode(part + "==")


class OAuth:
    def __init__(self, url):
        self.uris = {"auth_uri": f"{url}/auth", "token_uri": f"{url}/token"}
        self.codes, self.refresh_tokens, self.owners = {}, set(), {}
        self.grants, self.secrets = [], [CLIENT["client_secret"]]
        self.is_refusing = False

    def desktop_client(self):
        return {"installed": {**CLIENT, **self.uris, "redirect_uris": ["http://localhost"]}}

    def service_account(self, key_number=0):
        form = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        pem = private_key(key_number).private_bytes(serialization.Encoding.PEM, *form).decode()
        key = {"client_email": ROBOT, "private_key": pem, "private_key_id": "key-1"}
        return {"type": "service_account", **key, **self.uris}

    def new_secret(self):
        self.secrets.append(f"4/{secrets.token_urlsafe()}+=")
        return self.secrets[-1]

    def sign_in(self, query):
        """Where the browser goes next."""
        expected = {"response_type": "code", "scope": SCOPE, "access_type": "offline"}
        expected |= {"client_id": CLIENT["client_id"], "code_challenge_method": "S256"}
        require(expected.items() <= query.items(), "invalid_request")
        require(re.fullmatch(r"http://127\.0\.0\.1:\d+/", query["redirect_uri"]), "bad redirect")
        answer = {"error": "access_denied"} if self.is_refusing else {"code": self.new_secret()}
        self.codes[answer.get("code")] = query
        return f"{query['redirect_uri']}?{urlencode({'state': query['state'], **answer})}"

    def check_code(self, form):
        asked = self.codes.pop(form["code"], None)
        require(asked and asked["redirect_uri"] == form["redirect_uri"], "invalid_grant")
        require(re.fullmatch(r"[\w.~-]{43,128}", form["code_verifier"]), "invalid_grant")
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        require(decoded(asked["code_challenge"]) == digest, "invalid_grant")

    def check_assertion(self, assertion):
        header, claims, signature = assertion.split(".")
        try:
            signed = (f"{header}.{claims}".encode(), padding.PKCS1v15(), hashes.SHA256())
            private_key(0).public_key().verify(decoded(signature), *signed)
        except InvalidSignature:
            raise ApiError("invalid_grant") from None
        expected = {"alg": "RS256", "typ": "JWT", "kid": "key-1"}
        require(json.loads(decoded(header)) == expected, "invalid_grant")
        claims = json.loads(decoded(claims))
        issued, expiry = claims.pop("iat"), claims.pop("exp")
        require(abs(issued - time.time()) < 60 and 0 < expiry - issued <= 3600, "invalid_grant")
        expected = {"iss": ROBOT, "scope": SCOPE, "aud": self.uris["token_uri"]}
        require(claims == expected, "invalid_grant")

    def token(self, form):
        grant = form["grant_type"].removeprefix("urn:ietf:params:oauth:grant-type:")
        self.grants.append(grant)
        reply = {"access_token": self.new_secret(), "expires_in": 3599}
        if grant == "jwt-bearer":
            self.check_assertion(form["assertion"])
        else:
            require(CLIENT.items() <= form.items(), "invalid_client", 401)
        if grant == "refresh_token":
            require(form["refresh_token"] in self.refresh_tokens, "invalid_grant")
        elif grant != "jwt-bearer":
            self.check_code(form)
            reply["refresh_token"] = self.new_secret()
            self.refresh_tokens.add(reply["refresh_token"])
        self.owners[reply["access_token"]] = ROBOT if grant == "jwt-bearer" else "user"
        return {**reply, "scope": SCOPE, "token_type": "Bearer"}
