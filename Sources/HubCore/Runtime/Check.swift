/// Something that `hubd doctor` looks at. It returns what it found, or throws what is wrong and how to fix it.
struct Check {
    let subject: String
    /// Whether the check reads what the hub has heard from the broker. Other checks ask a device themselves, and may
    /// block.
    let needsBroker: Bool
    let run: () throws -> String

    var row: KeyValuePairs<String, JSON> {
        do { return ["subject": .string(subject), "ok": true, "finding": .string(try run())] } catch {
            // A driver's failure is a clause, since the log puts it into a sentence of its own.
            let clause = "\(error)"
            let sentence = clause.hasSuffix(".") ? clause : clause.prefix(1).uppercased() + clause.dropFirst() + "."
            return ["subject": .string(subject), "ok": false, "finding": .string(sentence)]
        }
    }
}
