import CLinux
import Glibc

extension Subcommand {
    /// A command that the running hub carries out, through the handler that its plugin gave to ``Controls``.
    /// It takes `--json` and `--config` by itself.
    public static func remote(_ name: String, operands: [String] = [], summary: String, options: [Option] = [])
        -> Subcommand
    {
        Subcommand(name, operands: operands, summary: summary, options: options + [.json, .config]) { call in
            var arguments = call.arguments
            try call.reportingRefusals {
                let folder = try call.dataFolder()
                arguments.secret = options.filter { arguments.has($0.name) }.compactMap(\.secretPrompt).first.map(
                    Console.askSecret)
                let (reply, display) = try askHub(in: folder, arguments)
                Console.say(arguments.has("--json") ? reply.text : display ?? reply["message"].string ?? "Done.")
            }
        }
    }

    /// A command that leads the user through several steps. Each call of `ask` gets the running hub's answer to it.
    public static func talking(
        _ name: String, operands: [String] = [], summary: String,
        run: @escaping (_ ask: () throws -> JSON) throws -> Void
    ) -> Subcommand {
        Subcommand(name, operands: operands, summary: summary, options: [.config]) { call in
            let folder = try call.dataFolder()
            try call.reportingRefusals { try run { try askHub(in: folder, call.arguments).reply } }
        }
    }
}

extension Reply {
    /// Throws the refusal that a reply in JSON holds, if it is one.
    public static func check(_ reply: JSON) throws(Reply) {
        if reply["ok"] != true {
            throw .refused(
                reply["error"].string ?? "failed",
                reply["message"].string?.split(separator: "\n").map(\.printable).joined(separator: "\n") ?? "")
        }
    }
}

/// Sends one request to the hub that uses the data folder. Throws a `Reply` if it refuses.
func askHub(in folder: String, _ arguments: Arguments) throws(Reply) -> (reply: JSON, display: String?) {
    let place = open(workFolder(of: folder), O_DIRECTORY | O_CLOEXEC)
    let connection = socket(AF_UNIX, streamSocket, 0)
    defer { for descriptor in [place, connection] { close(descriptor) } }
    guard place >= 0, ControlSocket.withAddress(in: place, { connect(connection, $0, $1) }) else {
        throw errno == EACCES
            ? .refused("not_allowed", "You may not reach the hub in \(folder). Run this as the user that it runs as.")
            : .refused("not_running", "No hub is running with its data in \(folder). Start its service, or `hubd run`.")
    }
    if !arguments.has("--follow") {
        var patience = timeval(tv_sec: 30, tv_usec: 0)
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, socklen_t(MemoryLayout<timeval>.size))
    }
    let request = JSON.encode(arguments) + "\n"
    send(connection, request, request.utf8.count, Int32(MSG_NOSIGNAL))
    guard let answer = try? JSON(parsing: readToEnd(connection)) else {
        throw .refused("not_running", "The hub has stopped, or does not answer.")
    }
    try Reply.check(answer["reply"])
    return (answer["reply"], answer["display"].string)
}

/// Returns the folder that holds the hub's socket. A hub that cannot write to its disk has the socket in a stand-in
/// folder, which it keeps locked.
private func workFolder(of folder: String) -> String {
    let standIn = DataFolder.standIn(for: folder)
    let descriptor = open(standIn, O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW)
    defer { close(descriptor) }
    var own = stat()
    var data = stat()
    guard fstat(descriptor, &own) == 0, stat(folder, &data) == 0, [0, data.st_uid].contains(own.st_uid) else {
        return folder
    }
    return flock(descriptor, LOCK_SH | LOCK_NB) == 0 ? folder : standIn
}
