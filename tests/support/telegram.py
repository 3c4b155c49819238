"""A double of the Bot API, and the people who write to the bot."""

import email
import email.policy
import itertools
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl

from tests.support.web import Server

OWNER = 1001
JSON_FIELDS = ("entities", "reply_markup", "reply_parameters", "commands")


class ApiError(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


@dataclass
class Fault:
    """What the next `times` matching calls meet: an ApiError, "lost reply" or "hang"."""

    method: str
    what: object
    times: int = 1
    containing: str = ""


@dataclass
class Message:
    id: int
    chat: int
    sender: int | None  # None for the bot
    text: str = ""
    thread: int | None = None
    reply_to: int | None = None
    entities: list = field(default_factory=list)
    keyboard: list = field(default_factory=list)
    silent: bool = False
    file: tuple[str, bytes] | None = None
    is_photo: bool = False
    deleted: bool = False
    at: float = field(default_factory=time.time)
    history: list = field(default_factory=list)  # earlier texts
    extra: dict = field(default_factory=dict)  # further fields of the Bot API's object

    @property
    def buttons(self):
        return {button["text"]: button["callback_data"] for row in self.keyboard for button in row}

    def button(self, label):
        return next((data for text, data in self.buttons.items() if label in text), None)

    def marked(self, kind):
        units = self.text.encode("utf-16-le")
        spans = (
            (e["offset"], e["offset"] + e["length"]) for e in self.entities if e["type"] == kind
        )
        return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans]


class Telegram(Server):
    def __init__(self, latency=0.0):
        super().__init__()
        self.token = "4242:dummy-token-for-the-telegram-double"
        self.latency = latency  # of one call, there and back
        self.messages, self.calls, self.faults = [], [], []
        self.toasts, self.files, self.topics, self.menu = {}, {}, {}, []
        self.admins, self.forums, self.moved, self.gone_topics = {OWNER}, set(), {}, set()
        self.is_down = False
        self.serves_twice = False  # confirmed updates are offered again after a restart
        self._updates, self.ids = [], itertools.count(1)
        self._changed = threading.Condition()

    @property
    def bot(self):
        number = int(self.token.partition(":")[0])
        return {"id": number, "is_bot": True, "first_name": "Bot", "username": "double_bot"}

    # What people do

    def say(self, text, chat=OWNER, user=OWNER, thread=None, reply_to=None, age=0, **extra):
        message = Message(next(self.ids), chat, user, text, thread, reply_to and reply_to.id)
        message.extra = {"date": int(time.time() - age), **extra}
        self.messages.append(message)
        self.push(message=self._object(message))
        return message

    def edit(self, message, text):
        message.text = text
        self.push(edited_message=self._object(message) | {"edit_date": int(time.time())})

    def tap(self, message, label, user=OWNER, data=None):
        """The tap's id, under which `toasts` will have its answer."""
        data, tap_id = data or message.button(label), str(next(self.ids))
        assert data, f"no button {label!r} among {list(message.buttons)}"
        query = {"id": tap_id, "from": _user(user), "chat_instance": "1", "data": data}
        self.push(callback_query=query | {"message": self._object(message)})
        return tap_id

    def offer_file(self, content):
        """The fields that name this file in a message."""
        self.files[file_id := f"file{len(self.files)}"] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content)}

    def push(self, **update):
        with self._changed:
            self._updates.append({"update_id": next(self.ids), **update})
            self._changed.notify_all()

    def shown(self, chat=OWNER):
        return [m for m in self.messages if m.chat == chat and m.sender is None and not m.deleted]

    def transcript(self):
        return "\n".join(
            f"#{m.id} in {m.chat} from {m.sender or 'bot'}{' (deleted)' * m.deleted}: "
            f"{m.text[:600]!r} {list(m.buttons) or ''} {m.file[0] if m.file else ''}"
            for m in self.messages[-60:]
        )

    # The Bot API

    def serve(self, request):
        *_, token, method = request.path.split("/", 3 if "/file/" in request.path else 2)
        if request.path.startswith("/file/"):
            return request.respond(self.files[method])
        given = _parameters(request)
        self.calls.append((method, given, time.time()))
        time.sleep(self.latency / 2)
        try:
            if token != f"bot{self.token}":
                raise ApiError(401, "Unauthorized")
            if self.is_down:
                raise ApiError(502, "Bad Gateway")
            fault = self._fault(method, given)
            if isinstance(fault, ApiError):
                raise fault
            if fault == "hang":
                time.sleep(60)
            if new_id := self.moved.get(given.get("chat_id")):
                raise ApiError(
                    400, "Bad Request: group chat was upgraded", migrate_to_chat_id=new_id
                )
            result = getattr(self, f"_{method}")(**given)
        except ApiError as error:
            return request.respond(error.body, error.status)
        time.sleep(self.latency / 2)
        return request.hang_up() if fault else request.respond({"ok": True, "result": result})

    def _fault(self, method, given):
        for fault in self.faults:
            if fault.times and fault.method == method and fault.containing in str(given):
                fault.times -= 1
                return fault.what
        return None

    def _getMe(self):
        return self.bot

    def _getUpdates(self, offset=0, timeout=0, **_):
        with self._changed:
            offset = int(offset)
            if offset < 0:
                return self._updates[offset:]
            if not self.serves_twice:
                self._updates = [u for u in self._updates if u["update_id"] >= offset]

            def waiting():
                return [update for update in self._updates if update["update_id"] >= offset]

            return self._changed.wait_for(waiting, float(timeout))[:100]

    def _sendMessage(self, chat_id, message_thread_id=None, reply_parameters=None, **given):
        thread = message_thread_id and int(message_thread_id)
        if thread in self.gone_topics:
            raise ApiError(400, "Bad Request: message thread not found")
        message = Message(next(self.ids), chat_id, None, thread=thread)
        message.reply_to = (reply_parameters or {}).get("message_id")
        message.silent = given.get("disable_notification") == "true"
        message.file, message.is_photo = (
            given.get("document") or given.get("photo"),
            "photo" in given,
        )
        _fill(message, **given)
        self.messages.append(message)
        return self._object(message)

    _sendDocument = _sendPhoto = _sendMessage

    def _editMessageText(self, chat_id, message_id, **given):
        message = self._find(chat_id, message_id, "edit")
        earlier = message.text
        _fill(message, **given)
        message.history.append(earlier)
        return self._object(message)

    def _deleteMessage(self, chat_id, message_id):
        self._find(chat_id, message_id, "delete").deleted = True
        return True

    def _answerCallbackQuery(self, callback_query_id, text="", **_):
        self.toasts[callback_query_id] = text
        return True

    def _setMyCommands(self, commands):
        self.menu = [command["command"] for command in commands]
        return True

    def _getChat(self, chat_id):
        kinds = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription")
        gifts = dict.fromkeys((*kinds, "gifts_from_channels"), False)
        return self._chat(chat_id) | {
            "accent_color_id": 0,
            "max_reaction_count": 1,
            "accepted_gift_types": gifts,
        }

    def _getChatMember(self, chat_id, user_id):
        if int(user_id) == self.bot["id"]:
            rights = "manage_chat delete_messages manage_video_chats restrict_members be_edited"
            rights += " promote_members change_info invite_users post_stories edit_stories"
            rights += " delete_stories manage_topics"
            can = {f"can_{right}": True for right in rights.split()}
            return {"status": "administrator", "user": self.bot, "is_anonymous": False, **can}
        status = "creator" if int(user_id) in self.admins else "member"
        return {"status": status, "user": _user(int(user_id)), "is_anonymous": False}

    def _getFile(self, file_id):
        return {"file_id": file_id, "file_unique_id": file_id, "file_path": file_id}

    def _createForumTopic(self, chat_id, name, **_):
        self.topics[thread := next(self.ids)] = name
        return {"message_thread_id": thread, "name": name, "icon_color": 0}

    def _editForumTopic(self, chat_id, message_thread_id, name, **_):
        if int(message_thread_id) in self.gone_topics:
            raise ApiError(400, "Bad Request: TOPIC_ID_INVALID")
        self.topics[int(message_thread_id)] = name
        return True

    def _find(self, chat_id, message_id, verb):
        for message in reversed(self.messages):
            if (message.chat, message.id, message.deleted) == (chat_id, int(message_id), False):
                return message
        raise ApiError(400, f"Bad Request: message to {verb} not found")

    def _chat(self, chat_id):
        kind = "private" if chat_id > 0 else "supergroup"
        return {"id": chat_id, "type": kind, "is_forum": chat_id in self.forums}

    def _object(self, message, nested=False):
        has_file = message.extra.keys() & {"document", "photo", "video", "voice"}
        found = {
            "message_id": message.id,
            "date": int(message.at),
            "chat": self._chat(message.chat),
            "from": _user(message.sender) if message.sender else self.bot,
            "caption" if has_file else "text": message.text,
            "reply_markup": {"inline_keyboard": message.keyboard},
        }
        if message.thread:
            found |= {"message_thread_id": message.thread, "is_topic_message": True}
        if message.reply_to and not nested:
            with suppress(ApiError):
                replied = self._find(message.chat, message.reply_to, "reply to")
                found["reply_to_message"] = self._object(replied, nested=True)
        return found | message.extra


def _user(user_id):
    return {"id": user_id, "is_bot": False, "first_name": f"User {user_id}"}


def _fill(message, text=None, caption="", entities=(), reply_markup=None, **_):
    keyboard = (reply_markup or {}).get("inline_keyboard", [])
    size = len((text or "").encode("utf-16-le")) // 2
    if text is not None and not (text.strip() and size <= 4096):
        raise ApiError(400, "Bad Request: message is too long" if size else "message text is empty")
    if any(len(button["callback_data"].encode()) > 64 for row in keyboard for button in row):
        raise ApiError(400, "Bad Request: BUTTON_DATA_INVALID")
    if len(entities) > 100 or any(e["offset"] + e["length"] > size for e in entities):
        raise ApiError(400, "Bad Request: can't parse entities")
    message.text, message.entities, message.keyboard = text or caption, entities, keyboard


def _parameters(request):
    kind = request.headers.get("Content-Type", "")
    if kind.startswith("multipart"):
        boundary, given = f"\r\n--{kind.partition('boundary=')[2]}".encode(), {}
        for piece in (b"\r\n" + request.body).split(boundary)[1:-1]:
            headers, _, data = piece.partition(b"\r\n\r\n")  # `email` is slow on a large body
            part = email.message_from_bytes(headers.lstrip(), policy=email.policy.HTTP)
            name = part.get_filename()
            key = part.get_param("name", header="content-disposition")
            given[key] = (name, data) if name else data.decode()
    elif kind.startswith("application/json"):
        given = json.loads(request.body)
    else:
        given = dict(parse_qsl(request.body.decode()))
    given |= {key: json.loads(given[key]) for key in JSON_FIELDS if isinstance(given.get(key), str)}
    return given | ({"chat_id": int(given["chat_id"])} if "chat_id" in given else {})
