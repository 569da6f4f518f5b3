import FoundationEssentials
import HubCore
import Lockouts
import Sealing
import Services

/// Finds out who a request is from: by a cookie, a password, the master PIN or a token.
final class Logins {
    private static let guessesKept = 32

    /// A session has ended, or someone's rights have changed.
    var onChange: () -> Void = {}

    private let hub: Context
    private let accounts: Accounts
    private let sessions: Sessions
    private let wrongPins: WrongPins
    /// Those of the configuration, under the names `master` and `household`.
    private var sharedSecrets: [(name: String, text: String)] = []
    private var phones: [String: String] = [:]
    private var isCheckingPassword = false
    /// Each holds a connection, so the server's limit bounds them.
    private var waiting: [() -> Void] = []
    /// Their fingerprints, since a wrong secret is often nearly the right one.
    private var recentGuesses: [String] = []
    private lazy var salt = hub.randomBytes(16)

    init(_ config: Config, usesTLS: Bool, hub: Context) {
        (self.hub, accounts, sessions, wrongPins) = (
            hub, Accounts(hub: hub), Sessions(usesTLS: usesTLS, hub: hub), .shared(in: hub)
        )
        let password = config.optional("password", Self.password)
        var hashes = accounts.all.mapValues(\.hash)
        accounts.onChange = { [unowned self] name in
            let hash = accounts.all[name]?.hash
            if exchange(&hashes[name], with: hash) != hash { sessions.endAll(of: name) }
            onChange()
        }
        hub.commands.lookUpRights { [unowned self] name in
            sharedSecrets.contains { $0.name == name } ? Rights() : accounts.all[name]?.rights
        }
        routes.forEach(hub.services.provide)
        hub.onceAllDeclared { [self] in
            let master = MasterPin.login(among: hub.services.all(MasterPin.self).map(\.digits))
            sharedSecrets = [("master", master), ("household", password)].compactMap {
                name, text in
                text.map { (name, $0) }
            }
            if sharedSecrets.isEmpty {
                config.note(
                    nil, "nobody can log in to the page without a login of their own",
                    fix: "Run `hubd login add NAME --master`, or add a password here")
            }
            phones = Dictionary(hub.services.all(PersonalLogin.self).map { ($0.person, $0.password) }) { $1 }
        }
    }

    /// The request with its sender and rights: by the cookie, or for scripts by `Authorization: Bearer`.
    func identified(_ request: WebRequest) throws(Reply) -> WebRequest {
        let name: String?
        if let secret = request.credentials("bearer") {
            // A token cannot be guessed, and a script that keeps using an old one must not lock the family out.
            let hash = fingerprint(secret)
            name =
                secret.hasPrefix(Accounts.tokenPrefix)
                ? accounts.all.first { $0.value.hash == hash }?.key : try owner(ofShared: secret)
        } else {
            name = sessions.name(in: request, secret: secret)
        }
        guard let name else { throw .refused("login_required", "Log in first.") }
        var known = request
        (known.sender, known.rights) = (name, accounts.all[name]?.rights ?? Rights())
        if name == "master" { known.rights.isMaster = true }
        return known
    }

    /// For a request that was let in earlier. A secret of the configuration cannot lapse while the hub runs.
    func isStillValid(_ request: WebRequest) -> Bool {
        request.credentials("bearer")?.hasPrefix(Accounts.tokenPrefix) == false
            || (try? identified(request))?.rights == request.rights
    }

    /// The person whose phone this is.
    func person(of request: WebRequest) throws(Reply) -> String {
        guard let (name, given) = request.basicLogin, let password = phones[name], isSameSecret(given, password) else {
            if request.basicLogin != nil {
                hub.complain("A phone came to the web server with a wrong name or password.")
            }
            throw .refused("login_required", "Send a person's name and password, by Basic authentication.")
        }
        return name
    }

    private var routes: [WebRoute] {
        [
            guessable("/api/login", for: .anyone) { [unowned self] request, finish in
                let body = try request.json()
                let (name, given) = (body["name"].string?.trimmed.lowercased() ?? "", body["secret"].string ?? "")
                guard
                    accounts.all[name] != nil
                        || !(name.isEmpty || sharedSecrets.contains { isSameSecret(given, $0.text) })
                else {
                    return finish(sessions.begin(for: try owner(ofShared: given), secret: given, request))
                }
                try check(given, of: name, finish: finish) { [self] in
                    finish(sessions.begin(for: name, secret: $0, request))
                }
            },
            WebRoute("POST", "/api/logout", for: .anyLogin) { [unowned self] request in
                defer { onChange() }
                return sessions.end(request)
            },
            WebRoute("GET", "/api/sessions", for: .anyLogin) { [sessions] in WebResponse(sessions.list(for: $0)) },
            WebRoute("DELETE", "/api/sessions/*", for: .anyLogin) { [unowned self] request in
                try sessions.end(id: request.lastLevel, for: request)
                onChange()
                return WebResponse(.ok)
            },
            guessable("/api/password", for: .anyLogin) { [unowned self] request, finish in
                let (body, name) = (try request.json(), request.sender)
                guard accounts.all[name]?.kind == .login else {
                    throw Reply.refused("not_allowed", "Only a person's own login has a password to change.")
                }
                try check(body["old"].string ?? "", of: name, finish: finish) { [self] _ in
                    try accounts.setPassword(body["new"].string ?? "", of: name, by: request.arguments()) {
                        finish(WebResponse($0))
                    }
                }
            },
        ]
    }

    private func secret(of name: String) -> String? {
        sharedSecrets.first { $0.name == name }?.text ?? accounts.all[name]?.hash
    }

    private func owner(ofShared secret: String) throws(Reply) -> String {
        if let refusal = wrongPins.refusal(on: WrongPins.webLogin) { throw refusal }
        if let match = sharedSecrets.first(where: { isSameSecret(secret, $0.text) }) { return match.name }
        throw countWrong([secret], "That is neither the password nor the master PIN.")
    }

    /// Its requests take turns, so that many guesses at once cannot outrun the lockout or fill the memory.
    private func guessable(
        _ path: String, for access: WebRoute.Access,
        answer: @escaping (WebRequest, _ finish: @escaping (WebResponse) -> Void) throws -> Void
    ) -> WebRoute {
        WebRoute(slow: "POST", path, for: access) { [unowned self] request, finish in
            waiting.append {
                do { try answer(request, finish) } catch { finish(WebResponse(Reply(catching: { throw error }))) }
            }
            serveWaiting()
        }
    }

    private func serveWaiting() { while !isCheckingPassword, !waiting.isEmpty { waiting.removeFirst()() } }

    private func check(
        _ password: String, of name: String, finish: @escaping (WebResponse) -> Void,
        then proceed: @escaping (_ hash: String) throws -> Void
    ) throws(Reply) {
        if let refusal = wrongPins.refusal(on: WrongPins.webLogin) { throw refusal }
        let (guess, refusal) = ([name, password, accounts.all[name]?.hash ?? ""], "The name or the password is wrong.")
        // Hashing a repeat again would let one script keep the check busy for everyone.
        if recentGuesses.contains(mark(of: guess)) { throw countWrong(guess, refusal) }
        isCheckingPassword = true
        // A name that is not known takes as long as one that is.
        let hash = (accounts.all[name] ?? accounts.all.values.first { $0.kind == .login })?.hash ?? ""
        hub.io?.run {
            isPassword(password, of: hash)
        } then: { [self] result in
            isCheckingPassword = false
            defer { serveWaiting() }
            do {
                guard try result.get(), accounts.all[name]?.hash == hash else {
                    throw countWrong(guess, refusal)
                }
                try proceed(hash)
            } catch { finish(WebResponse(Reply(catching: { throw error }))) }
        }
    }

    private func mark(of guess: [String]) -> String { fingerprint("\(salt)\(guess)") }

    /// A repeat is no new guess, and a script with last year's password would otherwise lock everyone out.
    private func countWrong(_ guess: [String], _ message: String) -> Reply {
        let (sentence, mark) = ("A wrong password or PIN came from the web page.", mark(of: guess))
        // Once the count has been cleared, nothing has been counted.
        if !wrongPins.channels.contains(WrongPins.webLogin) { recentGuesses = [] }
        if recentGuesses.contains(mark) {
            hub.complain(sentence)
        } else {
            recentGuesses = recentGuesses.suffix(Self.guessesKept - 1) + [mark]
            wrongPins.count(sentence, on: WrongPins.webLogin, phrase: "at the web page's login")
        }
        return .refused("wrong_pin", message)
    }

    private static var password: Format<String> {
        Format(example: "!secret web_password", placeholder: "") { text throws(BadValue) in
            guard text.count >= 8 else { throw BadValue("is under 8 characters", fix: "Choose a longer one") }
            return text
        }.secret
    }
}

extension WebRequest {
    fileprivate func credentials(_ scheme: String) -> String? {
        let words = headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
        return words.count == 2 && words[0].lowercased() == scheme ? String(words[1]) : nil
    }

    fileprivate var basicLogin: (name: String, password: String)? {
        let text = credentials("basic").flatMap { Data(base64Encoded: $0) } ?? Data()
        let parts = text.split(separator: UInt8(ascii: ":"), maxSplits: 1).map { String(decoding: $0, as: UTF8.self) }
        return parts.count == 2 ? (parts[0], parts[1]) : nil
    }
}
