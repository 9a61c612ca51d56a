# Prints the best seconds of one call to an installed peer.
# Arguments: the package, a file of doubles (y, then each expert), rows, experts, and the call.
arguments <- commandArgs(TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
rows <- as.integer(arguments[3])
count <- as.integer(arguments[4])
values <- matrix(readBin(arguments[2], "double", rows * (count + 1)), rows)
y <- values[, 1]
X <- values[, -1]
colnames(X) <- paste0("expert", seq_len(count))

# Everything before the last expression is preparation, and is not timed.
steps <- parse(text = arguments[5])
for (step in head(steps, -1)) eval(step)
job <- as.function(list(steps[[length(steps)]]))
spent <- c()
while (sum(spent) < 1 && length(spent) < 2000) {
  start <- Sys.time()
  suppressWarnings(job())
  spent <- c(spent, as.numeric(Sys.time() - start, units = "secs"))
}
cat("\n", min(spent), "\n")
