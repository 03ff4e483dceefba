# Ruby's global functions. rg-mruby-code.c puts the calls of __tick, __script_name and __defined into a script.

ARGV = Shell.call('__arguments')
TRUE = true
FALSE = false
NIL = nil
class LoadError < ScriptError; end

class Exception
  def inspect = "#<#{self.class}: #{message}>"
end

module Kernel
  def __tick = Shell.tick
  def __script_name = Shell.call('__script_name')
  def __dir__ = File.dirname(File.expand_path(__script_name))

  # mruby has no $!, which a bare `raise` needs too. This sets it for commands and for the script's own exceptions.
  alias __raise raise
  def raise(*args)
    __raise(*(args.empty? && $! ? [$!] : args))
  rescue Exception => e
    __raise Shell.set_global(:$!, e)
  end

  def __defined
    yield.nil? ? nil : 'expression'
  rescue NameError
    Shell.stop = nil
  end

  def loop
    return to_enum(:loop) unless block_given?
    yield while Shell.tick
  rescue StopIteration => e
    e.result
  end

  def puts(*values) = $stdout.puts(*values)
  def print(*values) = $stdout.print(*values)
  def printf(*values) = $stdout.printf(*values)
  def warn(*values) = $stderr.puts(*values)
  def gets = $stdin.gets
  def sleep(seconds = 2**31 - 1) = Shell.call('__sleep', seconds)

  def p(*values)
    values.each { |value| puts value.inspect }
    values.size > 1 ? values : values[0]
  end
  alias pp p

  def exit(status = true)
    error = SystemExit.new('exit')
    error.status = { true => 0, false => 1 }[status] || Integer(status)
    raise error
  end
  alias quit exit
  alias exit! exit

  def abort(message = nil)
    warn message if message
    exit 1
  end

  def system(command)
    IO.popen(command) { |pipe| print pipe.read }
    $? == 0
  end

  alias __rand rand
  def rand(limit = nil)
    return __rand if limit.nil? || limit == 0
    first, count = limit.is_a?(Range) ? [limit.first, limit.last - limit.first] : [0, limit]
    return first + __rand * count if count.is_a?(Float)
    count += 1 if limit.is_a?(Range) && !limit.exclude_end?
    raise ArgumentError, "`rand' has no numbers to pick from" if count <= 0
    first + ((__rand(1 << 21) << 42) | (__rand(1 << 21) << 21) | __rand(1 << 21)) % count
  end

  # A library that the shell lacks fails where it is used. The script's own files cannot be skipped.
  def require(name)
    Shell.unsupported(LoadError, "cannot load #{name}; run it as FILE") if name.start_with?('.', '/')
    nil
  end

  def load(name) = Shell.unsupported(LoadError, "cannot load #{name}; run it as FILE")
  alias require_relative load
  alias source load

  def public_send(name, *args, &block) = __send__(name, *args, &block)
end
