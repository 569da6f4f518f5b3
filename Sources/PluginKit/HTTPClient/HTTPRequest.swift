import CCurl
import FoundationEssentials
import HubCore

private nonisolated(unsafe) let curl = hubd_curl_load()

/// A request to another server. It uses no proxy and follows no redirect unasked, so that a token goes nowhere but to `url`.
///
///     hub.io?.run({ () throws(Failure) in try HTTPRequest("GET", "http://pump.local/status").send() }) { result in … }
public struct HTTPRequest: Sendable {
    public let method: String
    public let url: String
    public var headers: [(name: String, value: String)] = []
    public var body: [UInt8]?
    /// A name and a password, for whichever of Basic and Digest authentication the server asks for.
    public var login: (name: String, password: String)?
    /// The answer's body is cut at this size.
    public var mostAnswerBytes = Limit.payloadBytes
    public var timeout = Duration.seconds(15)
    public var checksCertificate = true
    /// Whether it follows redirects, though never from `https` to `http`. Leave it off if a header holds a token.
    public var followsRedirects = false

    /// What a server has answered.
    public struct Response: Sendable {
        public let status: Int
        public let body: [UInt8]
        /// The headers for caching, as the server wrote them.
        let lastModified, tag: String?
        let expires: Date?
    }

    public init(_ method: String, _ url: String) {
        self.method = method
        self.url = url
    }

    /// Whether the text is a whole `http` or `https` address.
    public static func isAddress(_ text: String) -> Bool {
        guard let parts = URLComponents(string: text) else { return false }
        return ["http", "https"].contains(parts.scheme) && parts.host?.isEmpty == false
            && !text.contains(where: \.isWhitespace)
    }

    /// Sends the request, and blocks until the answer comes.
    public func send() throws(Failure) -> Response {
        guard headers.allSatisfy({ $0.name == $0.name.printable && $0.value == $0.value.printable }) else {
            throw Failure("a header holds a line break")
        }
        guard curl.is_loaded else { throw Failure("libcurl is missing. Install the package libcurl4") }
        guard let request = curl.curl_easy_init() else { throw Failure("curl could not start") }
        let lines = headers.reduce(nil as UnsafeMutablePointer<curl_slist>?) {
            curl.curl_slist_append($0, "\($1.name): \($1.value)")
        }
        defer {
            curl.curl_easy_cleanup(request)
            curl.curl_slist_free_all(lines)
        }
        hubd_curl_set_pointer(curl, request, CURLOPT_HTTPHEADER, lines)
        for case (let option, let text?) in [
            (CURLOPT_URL, url), (CURLOPT_CUSTOMREQUEST, method), (CURLOPT_USERAGENT, "hubd/\(hubdVersion)"),
            (CURLOPT_USERNAME, login?.name), (CURLOPT_PASSWORD, login?.password),
            (CURLOPT_PROTOCOLS_STR, "http,https"), (CURLOPT_PROXY, ""), (CURLOPT_ACCEPT_ENCODING, ""),
            (CURLOPT_REDIR_PROTOCOLS_STR, url.hasPrefix("https") ? "https" : "http,https"),
        ] {
            text.withCString { hubd_curl_set_pointer(curl, request, option, $0) }
        }
        let numbers = [
            (CURLOPT_TIMEOUT_MS, Int(timeout.seconds * 1000)), (CURLOPT_NOSIGNAL, 1),
            (CURLOPT_FOLLOWLOCATION, followsRedirects ? 1 : 0), (CURLOPT_MAXREDIRS, 5),
            (CURLOPT_SSL_VERIFYPEER, checksCertificate ? 1 : 0), (CURLOPT_SSL_VERIFYHOST, checksCertificate ? 2 : 0),
        ]
        for (option, number) in numbers { hubd_curl_set_number(curl, request, option, number) }
        // The number stands for CURLAUTH_BASIC and CURLAUTH_DIGEST, whose macros Swift cannot read.
        if login != nil { hubd_curl_set_number(curl, request, CURLOPT_HTTPAUTH, 3) }
        if let body {
            hubd_curl_set_number(curl, request, CURLOPT_POSTFIELDSIZE, body.count)
            hubd_curl_set_pointer(curl, request, CURLOPT_COPYPOSTFIELDS, body + [0])
        }
        var answer = Answer(room: mostAnswerBytes)
        let code = withUnsafeMutablePointer(to: &answer) { answer in
            hubd_curl_set_writer(
                curl, request,
                { bytes, _, count, owner in
                    guard let answer = owner?.assumingMemoryBound(to: Answer.self) else { return 0 }
                    answer.pointee.bytes += UnsafeRawBufferPointer(start: bytes, count: count).prefix(
                        answer.pointee.room - answer.pointee.bytes.count)
                    // An answer that fills the room is cut off, since it may have no end.
                    return answer.pointee.bytes.count < answer.pointee.room ? count : 0
                }, answer)
            return curl.curl_easy_perform(request)
        }
        guard code == CURLE_OK || answer.bytes.count == answer.room else {
            throw Failure(curl.curl_easy_strerror(code).map { String(cString: $0) } ?? "")
        }
        func header(_ name: String) -> String? {
            var found: UnsafeMutablePointer<curl_header>?
            _ = curl.curl_easy_header(request, name, 0, UInt32(CURLH_HEADER), -1, &found)
            return found.map { String(cString: $0.pointee.value).printable }
        }
        let expiry = header("Expires").map { curl.curl_getdate($0, nil) }
        return Response(
            status: hubd_curl_status(curl, request), body: answer.bytes, lastModified: header("Last-Modified"),
            tag: header("ETag"), expires: expiry.map { Date(timeIntervalSince1970: Double($0)) })
    }

    /// Sends the request, and fails unless the server gives what was asked for, whole.
    public func sendForContent() throws(Failure) -> Response {
        var request = self
        request.mostAnswerBytes += 1
        let response = try request.send()
        guard (200..<300).contains(response.status) || response.status == 304 else {
            throw Failure("the server answered \(response.status)")
        }
        guard response.body.count <= mostAnswerBytes else {
            throw Failure("the answer is over \(mostAnswerBytes >> 10) KiB")
        }
        return response
    }
}

private struct Answer {
    let room: Int
    var bytes: [UInt8] = []
}

extension Format<String> {
    /// A whole `http` or `https` address. It is kept secret, since it may hold a token.
    public static func webAddress(example: String) -> Format {
        Format(example: example, placeholder: "") { text throws(BadValue) in
            guard HTTPRequest.isAddress(text) else {
                throw BadValue("is not an address", fix: "Write it whole, starting with https:// or http://")
            }
            return text
        }.secret
    }
}
