import FoundationEssentials
import HTTPClient
import HubCore
import Services

/// An ntfy topic or a webhook.
struct Destination: Sendable {
    private let isNtfy: Bool
    private let url: String
    private let token: String?

    var mostButtons: Int { isNtfy ? 3 : 10 }

    init(_ config: Config) {
        isNtfy = !config.has("webhook")
        if !isNtfy, config.has("ntfy") {
            config.fault("webhook", "this is a second destination, after ntfy", fix: "Give each its own name")
        }
        url = config.value(isNtfy ? "ntfy" : "webhook", .webAddress(example: "https://ntfy.sh/YOUR-SECRET-TOPIC"))
        token = config.optional("token", .line.secret)
    }

    @Sendable func post(_ notice: Notice, picture: Picture?) throws(Failure) -> Int {
        var request = HTTPRequest("POST", url)
        if !isNtfy {
            request.body = Array(Self.event(notice, picture: picture).text.utf8)
            request.headers = [("Content-Type", "application/json")]
        } else if notice.kind == Notice.withdrawal {
            request = HTTPRequest(
                "DELETE", url.prefix { $0 != "?" } + "/\(notice.sequenceID ?? "")" + url.drop { $0 != "?" })
        } else {
            request.body = picture?.bytes ?? Array(notice.message.utf8)
            request.headers = Self.ntfyHeaders(notice, picture: picture)
        }
        if let token { request.headers.append(("Authorization", "Bearer \(token)")) }
        let status = try request.send().status
        // Only a form's server answers with a redirect once it has taken the message.
        guard !(300..<400).contains(status) || !isNtfy && [302, 303].contains(status) else {
            throw Failure("the server has moved, and the hub follows no redirect")
        }
        return status
    }

    private static func event(_ notice: Notice, picture: Picture?) -> JSON {
        var members: [String: JSON] = [
            "kind": .string(notice.kind), "message": .string(notice.message), "title": JSON(notice.title),
            "entity": JSON(notice.entity), "time": .string(notice.time.rfc3339),
        ]
        members["image"] = picture.map { "data:image/\($0.format);base64,\(Data($0.bytes).base64EncodedString())" }
        if let buttons = notice.buttons, !buttons.isEmpty { members["actions"] = .array(buttons.map(\.json)) }
        guard notice.extras != .null else { return .object(members) }
        (members["priority"], members["tag"], members["link"], members["data"]) = (
            notice.extras["priority"], notice.extras["tag"], JSON(notice.link), notice.extras
        )
        return .object(members)
    }

    private static func ntfyHeaders(_ notice: Notice, picture: Picture?) -> [(name: String, value: String)] {
        // In RFC 2047's encoding no text can end its header.
        func encoded(_ text: String) -> String { "=?UTF-8?B?\(Data(text.utf8).base64EncodedString())?=" }
        let priority = notice.priority ?? (["left_open", "stuck", "lockout", "arrival"].contains(notice.kind) ? 4 : 3)
        let actions = (notice.buttons ?? []).map { button -> JSON in
            let common: [String: JSON] = ["label": .string(button.title), "url": .string(button.url), "clear": true]
            return .object(
                common.merging(button.isLink ? ["action": "view"] : ["action": "http", "method": "POST"]) { $1 })
        }
        let extras = [
            ("Tags", notice.extras["tag"].scalarText), ("Click", notice.link),
            ("Message", picture.map { _ in notice.message }), ("Filename", picture.map { "picture.\($0.format)" }),
            ("Attach", picture == nil ? notice.pictureAddress : nil), ("X-Sequence-ID", notice.sequenceID),
            ("Actions", actions.isEmpty ? nil : JSON.array(actions).text),
        ].compactMap { name, text in
            text.map { (name, encoded($0)) }
        }
        return [
            ("Content-Type", "text/plain"), ("Title", encoded(notice.title ?? "hubd")), ("Priority", "\(priority)"),
        ] + extras
    }
}
