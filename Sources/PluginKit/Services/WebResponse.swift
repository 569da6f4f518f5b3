import HubCore

/// The answer of a ``WebRoute``.
public struct WebResponse: Sendable {
    private static let statuses = [
        "malformed": 400, "login_required": 401, "wrong_pin": 403, "not_master": 403, "not_allowed": 403,
        "outside_hours": 403,
        "not_found": 404, "no_such_entity": 404, "no_such_action": 404, "no_such_slot": 404, "too_late": 410,
        "too_large": 413,
        "wrong_host": 421, "locked_out": 429, "busy": 503,
    ]

    public var status = 200
    /// The headers. They start out as those that keep a browser from running or storing what it gets.
    public var headers = [
        "Content-Security-Policy":
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
            + "manifest-src 'self'; form-action 'none'; frame-ancestors 'none'; base-uri 'none'",
        "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
    ]
    public var body: [UInt8] = []

    public init(status: Int = 200, type: String? = nil, _ body: some Sequence<UInt8> = []) {
        self.status = status
        self.body = Array(body)
        headers["Content-Type"] = type
    }

    /// A file for a spreadsheet.
    public init(csv lines: [String], named name: String) {
        self.init(type: "text/csv; charset=utf-8", (lines.joined(separator: "\r\n") + "\r\n").utf8)
        headers["Content-Disposition"] = "attachment; filename=\(name).csv"
    }

    public init(status: Int = 200, json: JSON) { self.init(status: status, type: "application/json", json.text.utf8) }

    /// A refusal gets the status that fits its word, or else 409.
    public init(_ reply: Reply) {
        self.init(status: reply.error.map { Self.statuses[$0] ?? 409 } ?? 200, json: reply.json)
    }
}
