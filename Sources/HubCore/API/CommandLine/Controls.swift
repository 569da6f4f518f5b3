/// The running hub's side of a plugin's commands of the command line.
///
///     static var commands: [Subcommand] { [.remote("pump prime", operands: ["[PUMP]"], summary: "Prime a pump.")] }
///     …
///     hub.commandLine.answer("pump prime", named: config.name) { arguments in
///         pump.prime()
///         return .accepted("It is priming.")
///     }
public struct Controls {
    unowned let runtime: Hub

    /// Answers a ``Subcommand/remote(_:operands:summary:options:)`` command. With `name` the handler is one of several,
    /// chosen by the first operand, which may be left out if there is only one.
    public func answer(_ command: String, named name: String? = nil, _ handler: @escaping (Arguments) throws -> Reply) {
        runtime.controls.add(command, name: name, handler)
    }

    /// Answers a command whose work runs off the loop. Unless `start` throws, it must call `finish` within 30 s.
    public func answer(
        slow command: String, _ start: @escaping (Arguments, _ finish: @escaping (Reply) -> Void) throws -> Void
    ) {
        runtime.controls.slowHandlers[command] = start
    }
}
