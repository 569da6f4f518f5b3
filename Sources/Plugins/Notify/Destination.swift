import FoundationEssentials
import HTTPClient
import HubCore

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
        url = config.value(isNtfy ? "ntfy" : "webhook", Self.address)
        token = config.optional("token", .line.secret)
    }

    @Sendable func post(_ notice: Notice) throws(Failure) -> Int {
        var request = HTTPRequest("POST", url)
        (request.body, request.headers) =
            isNtfy
            ? (notice.message, Self.ntfyHeaders(notice))
            : (Self.event(notice).text, [("Content-Type", "application/json")])
        if let token { request.headers.append(("Authorization", "Bearer \(token)")) }
        let status = try request.send().status
        // Only a form's server answers with a redirect once it has taken the message.
        guard !(300..<400).contains(status) || !isNtfy && [302, 303].contains(status) else {
            throw Failure("the server has moved, and the hub follows no redirect")
        }
        return status
    }

    private static func event(_ notice: Notice) -> JSON {
        var members: [String: JSON] = [
            "kind": .string(notice.kind), "message": .string(notice.message), "title": JSON(notice.title),
            "entity": JSON(notice.entity), "time": .string(notice.time.rfc3339),
        ]
        if let buttons = notice.buttons, !buttons.isEmpty { members["actions"] = .array(buttons.map(\.json)) }
        guard notice.extras != .null else { return .object(members) }
        (members["priority"], members["tag"], members["link"], members["data"]) = (
            notice.extras["priority"], notice.extras["tag"], JSON(notice.link), notice.extras
        )
        return .object(members)
    }

    private static func ntfyHeaders(_ notice: Notice) -> [(name: String, value: String)] {
        // In RFC 2047's encoding no text can end its header.
        func encoded(_ text: String) -> String { "=?UTF-8?B?\(Data(text.utf8).base64EncodedString())?=" }
        let asked = notice.extras["priority"].scalarText?.lowercased() ?? ""
        let level =
            ["min": 1, "low": 2, "default": 3, "normal": 3, "high": 4, "max": 5, "urgent": 5][asked]
            ?? Int(asked).map { min(max($0, 1), 5) }
        let priority = level ?? (["left_open", "stuck", "lockout", "arrival"].contains(notice.kind) ? 4 : 3)
        let actions = (notice.buttons ?? []).map { button -> JSON in
            let common: [String: JSON] = ["label": .string(button.title), "url": .string(button.url), "clear": true]
            return .object(
                common.merging(button.isLink ? ["action": "view"] : ["action": "http", "method": "POST"]) { $1 })
        }
        let extras = [
            ("Tags", notice.extras["tag"].scalarText), ("Click", notice.link),
            ("Actions", actions.isEmpty ? nil : JSON.array(actions).text),
        ].compactMap { name, text in
            text.map { (name, encoded($0)) }
        }
        return [
            ("Content-Type", "text/plain"), ("Title", encoded(notice.title ?? "hubd")), ("Priority", "\(priority)"),
        ] + extras
    }

    /// The address is kept secret, since an ntfy topic's name is its password.
    private static var address: Format<String> {
        Format(example: "https://ntfy.sh/YOUR-SECRET-TOPIC", placeholder: "") { text throws(BadValue) in
            guard HTTPRequest.isAddress(text) else {
                throw BadValue("is not an address", fix: "Write it whole, starting with https://")
            }
            return text
        }.secret
    }
}
