import HubCore
import Lockouts
import Sealing
import Services

/// Holds the guesses at the page's passwords to their lockouts, without letting one stranger lock the family out.
///
/// All wrong guesses count towards the lock of the shared secrets. A person's own login is spared that lock, and has
/// one for each address instead.
final class Guesses {
    private static let mostRemembered = 32
    /// Further addresses share one lock, so that a guesser gains little from having many.
    private static let addressesOfOneLogin = 4

    private let hub: Context
    private let wrongPins: WrongPins
    private var isCheckingPassword = false
    /// Each holds a connection, so the server's limit bounds them.
    private var waiting: [() -> Void] = []
    /// Fingerprints of the latest wrong guesses, since a wrong secret is often nearly the right one.
    private var recent: [String] = []
    private lazy var salt = hub.randomBytes(16)

    init(hub: Context) {
        self.hub = hub
        wrongPins = .shared(in: hub)
    }

    /// A route whose requests take turns, so that many guesses at once cannot outrun a lock or fill the memory.
    func route(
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

    /// The name of the shared secret that `given` is.
    func match(_ given: String, among secrets: [(name: String, text: String)]) throws(Reply) -> String {
        if let refusal = wrongPins.refusal(on: WrongPins.webLogin) { throw refusal }
        if let match = secrets.first(where: { isSameSecret(given, $0.text) }) { return match.name }
        throw countWrong([given], on: nil, "That is neither the password nor the master PIN.")
    }

    /// Checks the password of a person's phone. Its route may be open to the internet, so it spares the shared lock.
    func check(_ given: String, isPassword password: String, ofPhone person: String, from request: WebRequest)
        throws(Reply) -> Bool
    {
        let lock = lock(of: "\(person)'s phone", for: request)
        if let refusal = wrongPins.refusal(on: lock) { throw refusal }
        if isSameSecret(given, password) { return true }
        if noteIfNew([person, given]) {
            wrongPins.count(
                "A wrong password came for \(person)'s phone.", on: lock, phrase: "for that phone from there")
        }
        return false
    }

    /// Checks a login's password off the loop, and calls `proceed` with its hash if it is right.
    func check(
        _ password: String, of name: String, among accounts: Accounts, from request: WebRequest,
        finish: @escaping (WebResponse) -> Void, then proceed: @escaping (_ hash: String) throws -> Void
    ) throws(Reply) {
        let ownLock = accounts.all[name].map { _ in lock(of: name, for: request) }
        if let refusal = wrongPins.refusal(on: ownLock ?? WrongPins.webLogin) { throw refusal }
        let (guess, refusal) = ([name, password, accounts.all[name]?.hash ?? ""], "The name or the password is wrong.")
        // Hashing a repeat again would let one script keep the check busy for everyone.
        if recent.contains(mark(of: guess)) { throw countWrong(guess, on: ownLock, refusal) }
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
                    throw countWrong(guess, on: ownLock, refusal)
                }
                try proceed(hash)
            } catch { finish(WebResponse(Reply(catching: { throw error }))) }
        }
    }

    private func serveWaiting() { while !isCheckingPassword, !waiting.isEmpty { waiting.removeFirst()() } }

    private func lock(of name: String, for request: WebRequest) -> String {
        // A proxy on this machine puts its client's address last.
        let isProxied = NetworkAddress(host: request.clientAddress, port: 0).isLoopback
        let forwarded = isProxied ? request.headers["x-forwarded-for"]?.split(separator: ",").last?.trimmed : nil
        let address = (forwarded ?? request.clientAddress).abridged(to: 50).printable
        let common = "\(WrongPins.webLogin):\(name)"
        let inUse = wrongPins.channels.filter { $0.hasPrefix("\(common):") }
        let own = "\(common):\(address)"
        return inUse.contains(own) || inUse.count < Self.addressesOfOneLogin ? own : common
    }

    private func mark(of guess: [String]) -> String { fingerprint("\(salt)\(guess)") }

    /// A repeat is no new guess, and a script with last year's password would otherwise lock everyone out.
    private func noteIfNew(_ guess: [String]) -> Bool {
        // Once the counts have been cleared, nothing has been counted.
        if !wrongPins.channels.contains(where: { $0.hasPrefix(WrongPins.webLogin) }) { recent = [] }
        guard !recent.contains(mark(of: guess)) else { return false }
        recent = recent.suffix(Self.mostRemembered - 1) + [mark(of: guess)]
        return true
    }

    private func countWrong(_ guess: [String], on ownLock: String?, _ message: String) -> Reply {
        let sentence = "A wrong password or PIN came from the web page."
        // While the shared lock holds, a name that is known gets the same answer as one that is not.
        let lockedOut = wrongPins.refusal(on: WrongPins.webLogin)
        let isNew = noteIfNew(guess)
        if isNew { ownLock.map(wrongPins.countGuess) }
        if isNew, lockedOut == nil {
            wrongPins.count(sentence, on: WrongPins.webLogin, phrase: "at the web page's login")
        } else {
            hub.complain(sentence)
        }
        return lockedOut ?? .refused("wrong_pin", message)
    }
}
