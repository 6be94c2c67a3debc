"""The comparison of Nemesia with other MPIs, and the tables and plots of docs/performance.md."""
