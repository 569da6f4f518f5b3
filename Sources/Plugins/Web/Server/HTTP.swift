import FoundationEssentials
import HubCore

struct Request: Sendable {
    let method: String
    let path: String
    /// By their names in lower case.
    let headers: [String: String]
    let query: [String: String]
    let cookies: [String: String]
    let clientAddress: String
    var body: [UInt8] = []

    /// Asking for this type keeps other sites out, since a browser sends it across sites only with leave.
    func json() throws(Reply) -> JSON {
        guard headers["content-type"]?.hasPrefix("application/json") == true, let json = try? JSON(parsing: body) else {
            throw .refused("malformed", "Send JSON, with the Content-Type application/json.")
        }
        return json
    }

    func credentials(_ scheme: String) -> String? {
        let words = headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
        return words.count == 2 && words[0].lowercased() == scheme ? String(words[1]) : nil
    }

    var basicLogin: (name: String, password: String)? {
        let text = credentials("basic").flatMap { Data(base64Encoded: $0) } ?? Data()
        let parts = text.split(separator: UInt8(ascii: ":"), maxSplits: 1).map { String(decoding: $0, as: UTF8.self) }
        return parts.count == 2 ? (parts[0], parts[1]) : nil
    }
}

struct Response: Sendable {
    private static let statuses = [
        "malformed": 400, "login_required": 401, "wrong_pin": 403, "not_master": 403, "not_allowed": 403,
        "not_found": 404,
        "no_such_entity": 404, "no_such_slot": 404, "too_large": 413, "wrong_host": 421, "locked_out": 429, "busy": 503,
    ]

    var status = 200
    var headers: [String: String] = [:]
    var body: [UInt8] = []
    /// The body goes on until the client leaves.
    var isStream = false

    init(status: Int = 200, type: String? = nil, _ body: some Sequence<UInt8> = []) {
        (self.status, self.body) = (status, Array(body))
        headers = [
            "Content-Security-Policy":
                "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
                + "manifest-src 'self'; form-action 'none'; frame-ancestors 'none'; base-uri 'none'",
            "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
        ]
        headers["Content-Type"] = type
    }

    init(status: Int = 200, json: JSON) { self.init(status: status, type: "application/json", json.text.utf8) }

    /// Any other refusal is one of the door's causes, or the like.
    init(_ reply: Reply) { self.init(status: reply.error.map { Self.statuses[$0] ?? 409 } ?? 200, json: reply.json) }
}
