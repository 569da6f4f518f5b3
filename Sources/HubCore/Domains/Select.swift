extension DomainDescriptor {
    static var select: DomainDescriptor {
        func moving(_ place: String, cycles: Bool = false, to index: @escaping (Int?, _ count: Int) -> Int) -> Action {
            Action("select_\(place)", "Chooses the \(place).", fields: cycles ? [.flag("cycle")] : []) {
                command, select throws(Failure) in
                let options = select.attributes["options"]?.array ?? []
                guard !options.isEmpty else { throw Failure("It has no options.") }
                let wanted = index(options.firstIndex(of: .string(select.state)), options.count)
                let chosen =
                    command["cycle"] == false
                    ? min(max(wanted, 0), options.count - 1) : (wanted + options.count) % options.count
                (command.name, command.data) = ("select_option", ["option": options[chosen]])
            }
        }
        return DomainDescriptor(
            .init(word: "select"), "A choice among its `options`.",
            actions: [
                Action(
                    "select_option", "Chooses one.",
                    fields: [Field.choice("option", listedIn: "options").kept(from: "state").required.bare]
                ),
                moving("first") { _, _ in 0 }, moving("last") { _, count in count - 1 },
                moving("next", cycles: true) { index, _ in index.map { $0 + 1 } ?? 0 },
                moving("previous", cycles: true) { index, count in index.map { $0 - 1 } ?? count - 1 },
            ], valueAction: "select_option")
    }
}
